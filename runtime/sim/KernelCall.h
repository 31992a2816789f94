//===- KernelCall.h - A launch that is still to run -------------*- C++ -*-===//

#ifndef FERRY_SIM_KERNELCALL_H
#define FERRY_SIM_KERNELCALL_H

#include "runtime/sim/Modules.h"
#include "runtime/sim/Streams.h"

namespace ferry::sim {

struct KernelCall {
  /// Its kernelParams point into Storage.
  cudaKernelNodeParams Parameters = {};
  std::vector<void *> Arguments;
  std::vector<char> Storage;
  /// For each argument: the host data in it, if it is a frame.
  std::vector<std::shared_ptr<const CarriedMap>> Carried;
};

/// Checks a launch on the current device, and copies its arguments.
cudaError_t makeKernelNode(const cudaKernelNodeParams &Given, Operation &Node);

} // namespace ferry::sim

#endif // FERRY_SIM_KERNELCALL_H
