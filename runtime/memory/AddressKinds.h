//===- AddressKinds.h - Who can use an address ------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_ADDRESSKINDS_H
#define FERRY_RUNTIME_MEMORY_ADDRESSKINDS_H

#include "runtime/support/CudaApi.h"
#include "runtime/support/HostRanges.h"

namespace ferry::rt {

/// Whether libferry_heap is loaded, and sees the process's allocations.
bool knowsHeap();

enum class Reach : uint8_t {
  Unknown, ///< To CUDA, as pageable memory is.
  Device,
  Both, ///< It is managed, or page-locked and mapped.
};
Reach reachOf(const Cuda &Api, const char *Pointer);
/// Whether CUDA says that the device can use \p Pointer as it is.
inline bool isOnDevice(const Cuda &Api, const char *Pointer) {
  return reachOf(Api, Pointer) != Reach::Unknown;
}
/// Makes reachOf() ask CUDA again, since device memory has been freed.
void forgetDeviceAddresses();

/// Whether \p Pointer leads into a live frame of the calling thread.
bool isOnOwnStack(const char *Pointer);

enum class HostMapping : uint8_t {
  Readable,
  /// The host can do nothing there. The driver reserves each address of the
  /// device in this way, also those of which CUDA says nothing: the device's
  /// heap, and the allocations of a graph that has not run.
  Reserved,
  Absent,
};
HostMapping hostMappingOf(const char *Pointer);
inline bool isDevicePointer(const Cuda &Api, const char *Pointer) {
  return isOnDevice(Api, Pointer) ||
         hostMappingOf(Pointer) == HostMapping::Reserved;
}
/// Whether the current device can read all of the host's memory.
bool readsPageableMemory(const Cuda &Api);

/// The part of a loaded file that has an address, if any is Found.
struct Segment {
  const void *Address;
  uintptr_t Library = 0;
  bool InProgram = false, Writable = true, Found = false;
  const char *File = "";
};
Segment segmentOf(const void *Address);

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
