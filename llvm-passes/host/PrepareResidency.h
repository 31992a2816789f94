//===- PrepareResidency.h - Host code for resident data ---------*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_PREPARERESIDENCY_H
#define FERRY_PASSES_HOST_PREPARERESIDENCY_H

namespace llvm {
class Module;
} // namespace llvm

namespace ferry {

/// Gives each large variable whole pages of its own.
void padLargeVariables(llvm::Module &M);
/// Sends the calls of CUDA, its libraries and MPI through libferry_heap.
void redirectHostCalls(llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_HOST_PREPARERESIDENCY_H
