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
  /// All its blocks can run at once, and wait for each other.
  bool Cooperative = false;
};

/// Checks a launch on the current device, and copies its arguments.
cudaError_t makeKernelNode(const cudaKernelNodeParams &Given, Operation &Node);
/// Makes it cooperative, if the device can hold all of its blocks.
cudaError_t makeCooperative(KernelCall &Call);

} // namespace ferry::sim

#endif // FERRY_SIM_KERNELCALL_H
