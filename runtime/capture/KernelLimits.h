//===- KernelLimits.h - Room for what Ferry adds to a kernel ----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_KERNELLIMITS_H
#define FERRY_RUNTIME_CAPTURE_KERNELLIMITS_H

#include "runtime/registry/Plan.h"

#include <set>

namespace ferry::rt {

/// Prepares the current context for a kernel that recurses or prints to stderr:
/// it raises the stack limit, and launches format::SetUpKernel. It waits for
/// the device only if something changes.
cudaError_t setUpContext(const Plan &P);
/// Tells the device code of a limit that the program has set. A graph is
/// launched without setUpContext().
cudaError_t followStackLimit(const Plan &P);
/// \returns a kernel that recurses for each file that has been told of a limit.
std::set<const void *> recursiveKernels();

/// Lets a carrier have the dynamic shared memory that its kernel could have by
/// default, although Ferry has given it more static shared memory.
cudaError_t allowDefaultSharedMemory(const Plan &P);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_KERNELLIMITS_H
