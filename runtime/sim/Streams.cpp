//===- Streams.cpp - Work that waits its turn -----------------------------===//

#include "runtime/sim/Streams.h"

#include "runtime/sim/Capture.h"

#include "llvm/ADT/STLExtras.h"

#include <deque>
#include <list>
#include <pthread.h>

using namespace ferry;
using namespace ferry::sim;

namespace {

/// As on a GPU, a host that is this far ahead has to wait.
constexpr size_t LongestQueue = 1024;

struct Scheduler {
  std::list<CUstream_st> Streams;
  /// By device, and for a per-thread stream by thread.
  std::map<std::pair<int, pthread_t>, CUstream_st *> Defaults;
  std::deque<std::shared_ptr<Work>> Pending;
  /// What was left in blocking streams that are destroyed. The legacy stream
  /// still waits for it.
  std::vector<std::shared_ptr<Work>> Orphans;
};

Scheduler &scheduler() {
  static Scheduler &Only = *new Scheduler;
  return Only;
}

} // namespace

CUstream_st *sim::createStream(bool Blocking) {
  CUstream_st &Made = scheduler().Streams.emplace_back();
  Made.Id = machine().NextId++;
  Made.Device = currentDevice();
  Made.Blocking = Blocking;
  return &Made;
}

void sim::destroyStream(CUstream_st *Stream) {
  leaveCapture(*Stream);
  llvm::erase_if(scheduler().Orphans, [](auto &Left) { return Left->Done; });
  if (Stream->Blocking && Stream->Last)
    scheduler().Orphans.push_back(Stream->Last);
  scheduler().Streams.remove_if([&](CUstream_st &S) { return &S == Stream; });
}

void sim::destroyStreamsOf(int Device) {
  for (auto &[Key, Default] : scheduler().Defaults)
    if (Key.first == Device)
      Default = nullptr;
  for (CUstream_st &Each : llvm::make_early_inc_range(scheduler().Streams))
    if (Each.Device == Device)
      destroyStream(&Each);
  CUevent_st::destroyIf(
      [&](CUevent_st &Event) { return Event.Device == Device; });
}

void sim::forEachStream(llvm::function_ref<void(CUstream_st &)> Visit) {
  for (CUstream_st &Each : scheduler().Streams)
    Visit(Each);
}

CUstream_st *sim::findStream(cudaStream_t Handle) {
  if (!Handle || Handle == cudaStreamLegacy || Handle == cudaStreamPerThread) {
    CUstream_st *&Default = scheduler().Defaults[{
        currentDevice(), Handle == cudaStreamPerThread ? pthread_self() : 0}];
    return Default ? Default : Default = createStream(/*Blocking=*/true);
  }
  return llvm::any_of(scheduler().Streams,
                      [&](CUstream_st &S) { return &S == Handle; })
             ? Handle
             : nullptr;
}

cudaError_t
sim::withStream(cudaStream_t Handle,
                llvm::function_ref<cudaError_t(CUstream_st &)> Body) {
  return api([&] {
    CUstream_st *Stream = findStream(Handle);
    return Stream ? Body(*Stream) : cudaErrorInvalidResourceHandle;
  });
}

bool sim::isLegacy(const CUstream_st &Stream) {
  return &Stream == scheduler().Defaults[{Stream.Device, 0}];
}

cudaError_t sim::enqueue(cudaStream_t Handle, Operation Node,
                         std::shared_ptr<Work> Also) {
  CUstream_st *Stream = findStream(Handle);
  return Stream && Stream->Captured.Of
             ? capture(*Stream, std::move(Node))
             : enqueueUncaptured(Handle, std::move(Node.Run), std::move(Also));
}

cudaError_t sim::enqueueUncaptured(cudaStream_t Handle, Action Run,
                                   std::shared_ptr<Work> Also) {
  CUstream_st *Stream = findStream(Handle);
  if (!Stream)
    return cudaErrorInvalidResourceHandle;
  FERRY_SIM_TRY(forbidCaptureOf(*Stream));

  auto Added = std::make_shared<Work>();
  Added->Run = std::move(Run);
  Added->Device = Stream->Device;
  Added->After = {std::move(Also), Stream->Last};
  CUstream_st *Legacy = scheduler().Defaults[{Stream->Device, 0}];
  if (Stream == Legacy) {
    llvm::erase_if(scheduler().Orphans, [&](auto &Left) {
      if (Left->Device == Stream->Device)
        Added->After.push_back(Left);
      return Left->Device == Stream->Device;
    });
    for (CUstream_st &Other : scheduler().Streams)
      if (Other.Device == Stream->Device && Other.Blocking)
        Added->After.push_back(Other.Last);
  } else if (Legacy && Stream->Blocking) {
    Added->After.push_back(Legacy->Last);
  }
  Stream->Last = Added;

  std::deque<std::shared_ptr<Work>> &Pending = scheduler().Pending;
  Pending.push_back(std::move(Added));
  while (!Pending.empty() &&
         (Pending.front()->Done || Pending.size() > LongestQueue)) {
    std::shared_ptr<Work> Oldest = std::move(Pending.front());
    Pending.pop_front();
    finish(Oldest);
  }
  return cudaSuccess;
}

cudaError_t sim::refuseIn(CUstream_st &Stream, cudaError_t Error) {
  if (Stream.Captured.Of)
    Stream.Captured.Of->Invalid = true;
  return Error;
}

void sim::finish(const std::shared_ptr<Work> &Awaited) {
  std::vector<std::shared_ptr<Work>> Stack = {Awaited};
  while (!Stack.empty()) {
    std::shared_ptr<Work> Top = Stack.back();
    if (Top && !Top->After.empty()) {
      Stack.push_back(std::move(Top->After.back()));
      Top->After.pop_back();
      continue;
    }
    Stack.pop_back();
    if (!Top || std::exchange(Top->Done, true))
      continue;
    bool Runs = Top->isToRun();
    if (Action Run = std::exchange(Top->Run, nullptr); Runs)
      Run();
  }
}

cudaError_t sim::query(const std::shared_ptr<Work> &Awaited) {
  if (Awaited && !Awaited->Done && !std::exchange(Awaited->Queried, true))
    return cudaErrorNotReady;
  finish(Awaited);
  return cudaSuccess;
}

cudaError_t sim::finishStream(cudaStream_t Handle) {
  FERRY_SIM_TRY(enqueueUncaptured(Handle, {}));
  finish(findStream(Handle)->Last);
  flushPrinted(/*Wait=*/true);
  return cudaSuccess;
}

void sim::finishDevice(int Device) {
  ++machine().Counters.DeviceWaits;
  std::deque<std::shared_ptr<Work>> Pending = scheduler().Pending;
  for (const std::shared_ptr<Work> &Each : llvm::reverse(Pending))
    if (Each->Device == Device)
      finish(Each);
  flushPrinted(/*Wait=*/true);
}
