//===- DeviceContext.h - Device memory, and the way to it -------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_DEVICECONTEXT_H
#define FERRY_RUNTIME_MEMORY_DEVICECONTEXT_H

#include "runtime/support/CudaApi.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

namespace ferry::rt {

class Context;

/// Whether the device can use \p Pointer as it is.
bool isOnDevice(const Cuda &Api, const char *Pointer);

/// Device memory that outlives a launch. When the last reference goes, it waits
/// in its context for the launches that were noted to end.
class LastingBuffer {
public:
  LastingBuffer(Context &Owner, char *Address, size_t Size)
      : Owner(Owner), Held{Address, Size, {}} {}
  ~LastingBuffer();
  LastingBuffer(const LastingBuffer &) = delete;
  LastingBuffer &operator=(const LastingBuffer &) = delete;

  char *address() const { return Held.Address; }
  Context &context() const { return Owner; }
  /// The work that is now in \p Stream reads this buffer.
  cudaError_t noteUse(const Cuda &Api, cudaStream_t Stream);

private:
  friend class Context;
  struct Use {
    unsigned long long Stream;
    cudaEvent_t Done;
    unsigned Launches = 0;
    bool Open = false; ///< There are launches after Done.
  };
  struct Memory {
    char *Address;
    size_t Size;
    std::vector<Use> Uses;
    unsigned TimesKept = 0;

    bool isOpen() const {
      return std::any_of(Uses.begin(), Uses.end(),
                         [](const Use &U) { return U.Open; });
    }
  };

  Context &Owner;
  std::mutex Lock;
  Memory Held;
};

/// What the runtime keeps for one CUDA context. It is never destroyed: a reset
/// frees all that it holds, and gives the device a context with another number.
class Context {
public:
  static cudaError_t current(const Cuda &Api, Context *&Found);

  /// Memory for one launch, to be freed with cudaFreeAsync.
  cudaError_t allocate(const Cuda &Api, size_t Size, cudaStream_t Stream,
                       char *&Address);
  cudaError_t allocateLasting(const Cuda &Api, size_t Size,
                              std::shared_ptr<LastingBuffer> &Buffer);
  /// A stream that waits for nothing of the program's.
  cudaError_t ownStream(const Cuda &Api, cudaStream_t &Stream);

  /// Copies \p From as it is now, in the order of \p Stream. Up to SmallUpload
  /// bytes it must not be page-locked.
  cudaError_t upload(const Cuda &Api, char *To, const char *From, size_t Size,
                     cudaStream_t Stream);
  static constexpr size_t SmallUpload = size_t(64) << 10;

private:
  friend class LastingBuffer;
  /// Page-locked memory, free again once its event has passed.
  struct Chunk {
    char *Address = nullptr;
    cudaEvent_t Sent = nullptr;
  };

  explicit Context(int Device) : Device(Device) {}
  cudaError_t takeChunk(const Cuda &Api, Chunk &Taken);
  cudaError_t reclaim(const Cuda &Api, size_t Size, char *&Reusable);
  void retire(LastingBuffer::Memory Old);
  cudaError_t closeUses(const Cuda &Api, unsigned long long Id,
                        cudaStream_t Stream);

  const int Device;
  std::mutex Lock;
  cudaStream_t Own = nullptr;
  std::deque<Chunk> Chunks;
  size_t ChunkCount = 0;
  std::deque<LastingBuffer::Memory> Retired;
  std::atomic<bool> AnyOpen{false};
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_DEVICECONTEXT_H
