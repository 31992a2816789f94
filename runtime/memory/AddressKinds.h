//===- AddressKinds.h - Who can use an address ------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_ADDRESSKINDS_H
#define FERRY_RUNTIME_MEMORY_ADDRESSKINDS_H

#include "runtime/support/CudaApi.h"
#include "runtime/support/HostRanges.h"

namespace ferry::rt {

/// Whether the device can use \p Pointer as it is.
bool isOnDevice(const Cuda &Api, const char *Pointer);
/// Whether the current device can read all of the host's memory.
bool readsPageableMemory(const Cuda &Api);

/// Whether the host can read all of \p Range, which may be made of any bits.
/// It takes a system call for each page.
bool isReadable(HostRange Range);
/// Copies \p From, which another thread may be unmapping.
/// \returns false if not all of it could be read.
bool tryCopy(char *To, HostRange From);
/// The part of \p Wanted that the host can read, with no gap between it and
/// \p Known. That is the readable extent of an object.
HostRange readablePart(HostRange Wanted, HostRange Known);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_ADDRESSKINDS_H
