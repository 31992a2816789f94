//===- WriteBack.h - Give the host what a kernel wrote ----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_WRITEBACK_H
#define FERRY_RUNTIME_CAPTURE_WRITEBACK_H

#include "runtime/capture/KernelChanges.h"

namespace ferry::rt {

/// Waits for the kernel in \p Stream, and copies the bytes that it has changed
/// in the buffer of \p Packer to the host's own objects. If it has changed what
/// cannot come back, the launch fails and the host's objects stay as they are.
/// \p Changes is only for its memory.
cudaError_t writeBack(BufferPacker &Packer, KernelChanges &Changes,
                      DeviceContext &From, cudaStream_t Stream);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_WRITEBACK_H
