//===- CallChains.h - The way from a kernel to a function -------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_CALLCHAINS_H
#define FERRY_PASSES_SUPPORT_CALLCHAINS_H

#include "llvm-passes/support/Diagnostics.h"
#include "llvm/ADT/MapVector.h"

namespace ferry {

/// Where device code can start.
llvm::SmallVector<llvm::Function *> findEntries(llvm::Module &M,
                                                bool Relocatable);

/// Each function with one of the places that call it, or that take its address.
using CallerMap = llvm::MapVector<llvm::Function *, CodePoint>;
/// The functions that \p Roots may call.
CallerMap findReachable(llvm::ArrayRef<llvm::Function *> Roots);

/// A shortest way from a root to \p Last.
CallChain chainTo(const CodePoint &Last, const CallerMap &Callers);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_CALLCHAINS_H
