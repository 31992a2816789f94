//===- Memory.h - What a simulated device can address -----------*- C++ -*-===//

#ifndef FERRY_SIM_MEMORY_H
#define FERRY_SIM_MEMORY_H

#include "runtime/sim/CarriedBytes.h"
#include "runtime/sim/Machine.h"
#include "runtime/sim/Origin.h"

#include <atomic>
#include <deque>
#include <map>

namespace ferry::sim {

/// What memory holds before the program writes to it.
constexpr int Rubbish = 0xcd;

struct Region {
  char *Address = nullptr;
  size_t Size = 0;
  /// Where the bytes are. For memory on a device that is not Address,
  /// which the host can no more read than on a GPU.
  char *Bytes = nullptr;
  cudaMemoryType Type = cudaMemoryTypeDevice;
  int Device = 0;
  bool Owned = false; ///< By an allocation, and not by a module or the program.
  bool Live = true;   ///< Not so until its stream has allocated it.
  bool ReadOnly = false, InConstantMemory = false;
  bool InHeap = false; ///< A kernel has allocated it, and only one can free it.
  /// For a launch's copy of host data: the bytes that a kernel may access.
  std::shared_ptr<const CarriedMap> Carried = nullptr;
  /// For messages, as in "the variable 'Table'". An allocation has none.
  std::string Name = {};
  std::shared_ptr<const Origin> Allocated = nullptr, Freed = nullptr;

  bool holds(const void *Pointer, size_t Count) const {
    auto Offset =
        static_cast<size_t>(static_cast<const char *>(Pointer) - Address);
    return Offset < Size && Count <= Size - Offset;
  }
  char *bytesOf(const void *Pointer) const {
    return Bytes + (static_cast<const char *>(Pointer) - Address);
  }
  /// It is 0 for a pointer to the region or to its end. An index is more often
  /// too large than negative, so a byte before the start counts for more.
  size_t distanceTo(const char *Pointer) const {
    return std::max<ptrdiff_t>(
        {16 * (Address - Pointer), Pointer - (Address + Size), 0});
  }
};

/// Every module has its shared variables at these addresses. They fit in 32
/// bits, so that a generic pointer and one in the shared space are the same.
constexpr size_t SharedWindowSize = size_t(256) << 20;
extern char *const SharedWindow;
inline bool isSharedAddress(const void *Pointer) {
  return size_t(static_cast<const char *>(Pointer) - SharedWindow) <
         SharedWindowSize;
}
/// A module's first two shared variables: what CUDA keeps for cooperative
/// groups, and all `extern __shared__` arrays.
constexpr unsigned ReservedSharedIndex = 0, DynamicSharedIndex = 1;
constexpr size_t ReservedSharedMemory = 1024;

class Memory {
public:
  /// On the current device. \returns null if there is no room.
  Region *allocate(size_t Size, cudaMemoryType Type);
  void add(const Region &Added) { Regions[Added.Address] = Added; }
  void remove(const void *Address);
  void removeAllOf(int Device);

  /// The region that \p Pointer is in, or null.
  Region *find(const void *Pointer);
  /// The nearest region, or one that was freed not long ago, or null.
  const Region *nearest(const char *Pointer);
  /// Whether the address is of the kind that allocate() gives on a device.
  bool isDeviceAddress(const void *Pointer) const {
    return OnDevice.has(Pointer) || OfVariables.has(Pointer);
  }
  /// Whether it is of any kind that allocate() gives.
  bool isAllocationAddress(const void *Pointer) const {
    return isDeviceAddress(Pointer) || OnHost.has(Pointer);
  }
  /// A new address for a variable on a device, or null.
  char *placeVariable(size_t Size, size_t Alignment);

private:
  /// Gives addresses that are far apart. It never gives one twice, so a stale
  /// pointer is always caught.
  class Addresses {
  public:
    char *take(size_t Size, size_t Alignment, int Protection);
    bool has(const void *Pointer) const;

  private:
    /// A signal's handler reads this list, so it only grows, at its head.
    struct Mapping {
      char *Begin, *End;
      const Mapping *Next;
    };
    std::atomic<const Mapping *> Mappings = nullptr;
    char *Unused = nullptr;
  };

  std::map<const char *, Region> Regions;
  std::deque<Region> LastFreed;
  Addresses OnDevice, OnHost, OfVariables;
};

Memory &memory();

} // namespace ferry::sim

#endif // FERRY_SIM_MEMORY_H
