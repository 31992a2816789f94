//===- AddressTable.h - Addresses that only a kernel can tell ---*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_ADDRESSTABLE_H
#define FERRY_RUNTIME_MEMORY_ADDRESSTABLE_H

#include "runtime/memory/DeviceContext.h"

#include <map>

namespace ferry::rt {

/// The device's addresses of some functions and variables.
class AddressTable {
public:
  /// \p Kernel stores \p Count addresses in the array that it is given.
  AddressTable(const void *Kernel, size_t Count)
      : Kernel(Kernel), Count(Count) {}

  /// Asks the device, once for each context.
  cudaError_t get(const Cuda &Api, DeviceContext &Context,
                  const std::vector<const char *> *&Found) const;

private:
  const void *Kernel;
  size_t Count;
  mutable std::mutex Lock;
  mutable std::map<DeviceContext *, std::vector<const char *>> Each;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_ADDRESSTABLE_H
