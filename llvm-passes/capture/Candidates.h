//===- Candidates.h - The kernels that are worth analyzing ------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CANDIDATES_H
#define FERRY_PASSES_CAPTURE_CANDIDATES_H

#include "llvm-passes/capture/CapturedGlobals.h"
#include "llvm/ADT/DenseSet.h"

namespace ferry {

/// The host functions in device code that may call themselves. The runtime
/// raises the stack limit for a kernel that reaches one.
llvm::DenseSet<const llvm::Function *> findRecursive(llvm::Module &M);

/// The kernels and the exports that may need a plan. With -fgpu-rdc this also
/// clones each such export for its direct callers in \p M.
std::vector<KernelNote>
findCandidates(llvm::Module &M, const Annotations &Notes, TypeLayouts &Types,
               const CapturedGlobals &Captured,
               const llvm::DenseSet<const llvm::Function *> &Recursive);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_CANDIDATES_H
