//===- ReturnedPointers.h - Pointers that a kernel wrote --------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_RETURNEDPOINTERS_H
#define FERRY_RUNTIME_CAPTURE_RETURNEDPOINTERS_H

#include "runtime/capture/KernelChanges.h"

namespace ferry::rt {

/// Turns each pointer in \p Changes that leads into a copy into the address of
/// the original. It refuses the launch if the kernel has changed what a
/// container owns, or has left an address that the host cannot use.
cudaError_t restorePointers(const BufferPacker &Packer, KernelChanges &Changes);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_RETURNEDPOINTERS_H
