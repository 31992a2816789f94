//===- CarrierKernel.h - The kernel that takes the frame --------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CARRIERKERNEL_H
#define FERRY_PASSES_CAPTURE_CARRIERKERNEL_H

#include "llvm-passes/capture/AddressThreading.h"
#include "llvm-passes/capture/CapturePlanner.h"

namespace ferry {

/// Moves the body of \p Kernel into a carrier with the plan's hidden
/// parameters, and sets \p Entry to the carrier and its variables' addresses.
/// A kernel that may need no host data is cloned instead, and so still runs
/// when a launch bypasses the runtime.
void buildCarrier(llvm::Function &Kernel, CapturePlan &Plan,
                  KernelEntry &Entry);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_CARRIERKERNEL_H
