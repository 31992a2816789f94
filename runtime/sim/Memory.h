//===- Memory.h - What a simulated device can address -----------*- C++ -*-===//

#ifndef FERRY_SIM_MEMORY_H
#define FERRY_SIM_MEMORY_H

#include "runtime/sim/CarriedBytes.h"
#include "runtime/sim/Machine.h"

#include <map>

namespace ferry::sim {

struct Region {
  char *Address = nullptr;
  size_t Size = 0;
  /// Where the bytes are. For an allocation on a device that is not Address,
  /// which the host can no more read than on a GPU.
  char *Bytes = nullptr;
  cudaMemoryType Type = cudaMemoryTypeDevice;
  int Device = 0;
  bool Owned = false; ///< By an allocation, and not by a module or the program.
  bool Live = true;   ///< Not so until its stream has allocated it.
  bool ReadOnly = false;
  /// For a launch's copy of host data: the bytes that a kernel may access.
  std::shared_ptr<const CarriedMap> Carried = nullptr;

  bool holds(const void *Pointer, size_t Count) const {
    auto Offset =
        static_cast<size_t>(static_cast<const char *>(Pointer) - Address);
    return Offset < Size && Count <= Size - Offset;
  }
  char *bytesOf(const void *Pointer) const {
    return Bytes + (static_cast<const char *>(Pointer) - Address);
  }
};

class Memory {
public:
  /// On the current device. \returns null if there is no room.
  Region *allocate(size_t Size, cudaMemoryType Type);
  void add(const Region &Added) { Regions[Added.Address] = Added; }
  void remove(const void *Address);
  void removeAllOf(int Device);

  /// The region that \p Pointer is in, or null.
  Region *find(const void *Pointer);
  /// Whether the address is of the kind that allocate() gives on a device.
  bool isDeviceAddress(const void *Pointer) const;

private:
  char *reserve(size_t Size);

  std::map<const char *, Region> Regions;
  std::vector<Region> Reserved;
  size_t UsedOfLast = 0;
};

Memory &memory();

} // namespace ferry::sim

#endif // FERRY_SIM_MEMORY_H
