//===- PointerChecks.h - Pointers that are not relocated --------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_POINTERCHECKS_H
#define FERRY_RUNTIME_CAPTURE_POINTERCHECKS_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// Whether the kernel may access \p Target, and not just compare its address.
inline bool isDereferenced(const format::Node &Target) {
  return Target.Forward || Target.Backward || Target.AccessedOutOfObject;
}

/// A function pointer or a vtable pointer passes as it is, unless it leads to
/// the host's code.
bool isHostCode(const char *Pointer);

/// Whether a word in \p R is the address of host memory, and is not relocated.
bool holdsUnrelocatedAddress(const CaptureGraph &Graph, const HostRegion &R);

/// Refuses the launch if the kernel may load a pointer that no link describes
/// from a region that has a host address in it.
cudaError_t checkHiddenPointers(const CaptureGraph &Graph);

/// Warns once if \p Pointer, which is passed by value at \p Link in the named
/// \p Argument, leads to host memory that the device cannot read.
void checkPassedPointer(const Plan &P, const format::Link &Link,
                        const std::string &Argument, const char *Pointer);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_POINTERCHECKS_H
