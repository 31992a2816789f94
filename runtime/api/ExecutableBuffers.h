//===- ExecutableBuffers.h - The buffers of updated executables -*- C++ -*-===//

#ifndef FERRY_RUNTIME_API_EXECUTABLEBUFFERS_H
#define FERRY_RUNTIME_API_EXECUTABLEBUFFERS_H

#include "runtime/memory/DeviceContext.h"

namespace ferry::rt {

/// Keeps \p Kept for as long as a launch of \p Executable may use them for
/// \p Node. It does not synchronize the device.
cudaError_t replaceExecutableBuffers(const Cuda &Api,
                                     cudaGraphExec_t Executable,
                                     cudaGraphNode_t Node,
                                     RetainedBuffers Kept);
/// Calls \p Destroy, and lets go of the buffers after the graph's last launch.
cudaError_t destroyExecutable(cudaGraphExec_t Executable,
                              decltype(&cudaGraphExecDestroy) Destroy);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_API_EXECUTABLEBUFFERS_H
