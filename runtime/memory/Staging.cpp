//===- Staging.cpp - Host memory for transfers ----------------------------===//
//
// Large transfers go through a bounded set of page-locked chunks. When all are
// in flight, the host waits for the oldest.
//
// A small upload is faster from pageable memory. Drivers read that before
// cudaMemcpyAsync returns, but CUDA does not promise it, so the source is kept
// until an event has passed. CUDA bounds the launches that a stream can queue,
// and with them these sources.
//
//===----------------------------------------------------------------------===//

#include "runtime/memory/Staging.h"

#include "runtime/memory/ParallelCopy.h"
#include "runtime/support/Statistics.h"

#include <algorithm>
#include <utility>

using namespace ferry::rt;

static constexpr size_t ChunkSize = size_t(4) << 20;
static constexpr size_t MaxChunks = 40;
/// The default stream is never destroyed, so one event can come after several
/// of its uploads.
static constexpr size_t UploadsPerEvent = 8;
static constexpr size_t MaxSpareSources = 4 * UploadsPerEvent;

cudaError_t Staging::takeChunk(const Cuda &Api, Chunk &Taken) {
  std::unique_lock Guard(Lock);
  auto Free = std::find_if(Chunks.begin(), Chunks.end(), [&](const Chunk &C) {
    return Api.EventQuery(C.Sent) == cudaSuccess;
  });
  if (Free == Chunks.end() && ChunkCount >= MaxChunks)
    Free = Chunks.begin();
  if (Free != Chunks.end()) {
    Taken = *Free;
    Chunks.erase(Free);
    Guard.unlock();
    return Api.EventSynchronize(Taken.Sent);
  }

  Chunk Made;
  FERRY_TRY(Api.EventCreateWithFlags(&Made.Sent, cudaEventDisableTiming));
  if (cudaError_t Error =
          Api.HostAlloc(reinterpret_cast<void **>(&Made.Address), ChunkSize,
                        cudaHostAllocDefault)) {
    Api.EventDestroy(Made.Sent);
    return Error;
  }
  ++ChunkCount;
  Taken = Made;
  return cudaSuccess;
}

void Staging::giveBack(const Chunk &Taken) {
  std::lock_guard Guard(Lock);
  if (Taken.Address)
    Chunks.push_back(Taken);
}

cudaError_t Staging::upload(const Cuda &Api, char *To, const char *From,
                            size_t Size, cudaStream_t Stream) {
  BytesToDevice += Size;
  if (Size <= SmallUpload)
    return Api.MemcpyAsync(To, From, Size, cudaMemcpyHostToDevice, Stream);

  for (size_t Done = 0; Done < Size; Done += ChunkSize) {
    size_t Part = std::min(ChunkSize, Size - Done);
    Chunk Stage;
    cudaError_t Error = takeChunk(Api, Stage);
    if (!Error) {
      parallelCopy(Stage.Address, From + Done, Part);
      Error = Api.MemcpyAsync(To + Done, Stage.Address, Part,
                              cudaMemcpyHostToDevice, Stream);
    }
    if (!Error && (Error = Api.EventRecord(Stage.Sent, Stream)))
      Api.StreamSynchronize(Stream);
    giveBack(Stage);
    FERRY_TRY(Error);
  }
  return cudaSuccess;
}

cudaError_t Staging::uploadNow(const Cuda &Api, char *To, const char *From,
                               size_t Size, cudaStream_t Stream) {
  if (Size > SmallUpload)
    return upload(Api, To, From, Size, Stream);
  std::vector<char> Copy(From, From + Size);
  FERRY_TRY(upload(Api, To, Copy.data(), Size, Stream));
  return keepUntilSent(Api, Copy, Stream);
}

cudaError_t Staging::downloadPair(const Cuda &Api, const char *First,
                                  const char *Second, size_t Size,
                                  cudaStream_t Stream,
                                  const PairConsumer &Consume) {
  constexpr size_t Half = ChunkSize / 2;
  BytesToHost += 2 * Size;
  // One chunk is filled while the other is consumed.
  Chunk Stages[2];
  auto Request = [&](size_t Offset) {
    Chunk &Stage = Stages[Offset / Half % 2];
    if (!Stage.Address)
      FERRY_TRY(takeChunk(Api, Stage));
    size_t Part = std::min(Half, Size - Offset);
    FERRY_TRY(Api.MemcpyAsync(Stage.Address, First + Offset, Part,
                              cudaMemcpyDeviceToHost, Stream));
    FERRY_TRY(Api.MemcpyAsync(Stage.Address + Half, Second + Offset, Part,
                              cudaMemcpyDeviceToHost, Stream));
    return Api.EventRecord(Stage.Sent, Stream);
  };
  cudaError_t Error = Request(0);
  for (size_t Offset = 0; !Error && Offset < Size; Offset += Half) {
    const Chunk &Stage = Stages[Offset / Half % 2];
    if (Offset + Half < Size)
      Error = Request(Offset + Half);
    if (!Error && !(Error = Api.EventSynchronize(Stage.Sent)))
      Consume(Offset, Stage.Address, Stage.Address + Half,
              std::min(Half, Size - Offset));
  }
  if (Error)
    Api.StreamSynchronize(Stream);
  for (const Chunk &Stage : Stages)
    giveBack(Stage);
  return Error;
}

cudaError_t Staging::recordEvent(const Cuda &Api, Pending &Sources) {
  if (SpareEvents.empty()) {
    FERRY_TRY(Api.EventCreateWithFlags(&Sources.Sent, cudaEventDisableTiming));
    SpareEvents.push_back(Sources.Sent);
  }
  Sources.Sent = SpareEvents.back();
  FERRY_TRY(Api.EventRecord(Sources.Sent, Sources.Stream));
  SpareEvents.pop_back();
  return cudaSuccess;
}

void Staging::collectSent(const Cuda &Api, cudaStream_t Current) {
  while (!InFlight.empty() &&
         Api.EventQuery(InFlight.front().Sent) != cudaErrorNotReady) {
    for (std::vector<char> &Source : InFlight.front().Sources)
      if (SpareSources.size() < MaxSpareSources)
        SpareSources.push_back(std::move(Source));
    SpareEvents.push_back(InFlight.front().Sent);
    InFlight.pop_front();
  }
  // A stream that is held up must not keep the memory of the others.
  if (!InFlight.empty() && InFlight.front().Stream != Current) {
    InFlight.push_back(std::move(InFlight.front()));
    InFlight.pop_front();
  }
}

cudaError_t Staging::keepUntilSent(const Cuda &Api, std::vector<char> &Sent,
                                   cudaStream_t Stream) {
  std::unique_lock Guard(Lock);
  Pending Alone = {{}, Stream};
  Pending &Group = Stream ? Alone : Unrecorded;
  Group.Sources.push_back(std::exchange(Sent, {}));
  if (Stream || Group.Sources.size() >= UploadsPerEvent) {
    Pending Closed = std::exchange(Group, {});
    collectSent(Api, Stream);
    if (cudaError_t Error = recordEvent(Api, Closed)) {
      Guard.unlock();
      Api.StreamSynchronize(Stream);
      return Error;
    }
    InFlight.push_back(std::move(Closed));
  }
  if (!SpareSources.empty()) {
    Sent = std::move(SpareSources.back());
    SpareSources.pop_back();
  }
  return cudaSuccess;
}
