//===- Staging.h - Host memory for transfers --------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_STAGING_H
#define FERRY_RUNTIME_MEMORY_STAGING_H

#include "runtime/support/CudaApi.h"

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace ferry::rt {

/// The transfers between the host and one context.
class Staging {
public:
  /// Up to this size, the driver is fastest with pageable memory.
  static constexpr size_t SmallUpload = size_t(64) << 10;

  /// Copies \p From in the order of \p Stream. More than SmallUpload bytes are
  /// taken as they are now. Fewer must stay as they are until the stream gets
  /// to them; see keepUntilSent().
  cudaError_t upload(const Cuda &Api, char *To, const char *From, size_t Size,
                     cudaStream_t Stream);
  /// The same, but it takes even a few bytes as they are now.
  cudaError_t uploadNow(const Cuda &Api, char *To, const char *From,
                        size_t Size, cudaStream_t Stream);
  /// Keeps the memory of \p Sent until \p Stream has done the work that it has
  /// now, and leaves other memory in its place.
  cudaError_t keepUntilSent(const Cuda &Api, std::vector<char> &Sent,
                            cudaStream_t Stream);

  /// Gets a part of two arrays: its offset, its bytes in each, and its size.
  using PairConsumer =
      std::function<void(size_t, const char *, const char *, size_t)>;
  /// Brings two device arrays of \p Size bytes to the host, part by part.
  cudaError_t downloadPair(const Cuda &Api, const char *First,
                           const char *Second, size_t Size, cudaStream_t Stream,
                           const PairConsumer &Consume);

private:
  /// Page-locked memory, which is free again once its event has completed.
  struct Chunk {
    char *Address = nullptr;
    cudaEvent_t Sent = nullptr;
  };
  /// Pageable memory, likewise.
  struct Pending {
    std::vector<std::vector<char>> Sources;
    cudaStream_t Stream = nullptr;
    cudaEvent_t Sent = nullptr;
  };

  cudaError_t takeChunk(const Cuda &Api, Chunk &Taken);
  void giveBack(const Chunk &Taken);
  cudaError_t recordEvent(const Cuda &Api, Pending &Sources);
  void collectSent(const Cuda &Api, cudaStream_t Current);

  std::mutex Lock;
  std::deque<Chunk> Chunks;
  size_t ChunkCount = 0;

  /// What the default stream has been given since its last event.
  Pending Unrecorded;
  std::deque<Pending> InFlight;
  std::vector<std::vector<char>> SpareSources;
  std::vector<cudaEvent_t> SpareEvents;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_STAGING_H
