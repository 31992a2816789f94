//===- KernelOutput.h - Print what kernels write to stderr ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_KERNELOUTPUT_H
#define FERRY_RUNTIME_MEMORY_KERNELOUTPUT_H

#include "runtime/support/CudaApi.h"

namespace ferry::rt {

/// Makes an ErrorLog for the current context, which lasts until the process
/// ends. \p Address is the one that the device must use.
cudaError_t addErrorLog(const Cuda &Api, uint64_t &Address);

/// Prints the messages that kernels have completed.
void flushErrorLogs();

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_KERNELOUTPUT_H
