//===- BackEndErrors.h - Fatal errors as diagnostics ------------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_BACKENDERRORS_H
#define FERRY_PASSES_SUPPORT_BACKENDERRORS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/Module.h"

namespace ferry {

/// From now on, a fatal error on this thread is printed as an error in \p M,
/// and ends the process with status 1. It lasts until \p M is destroyed.
void diagnoseBackEndErrors(llvm::Module &M);

/// Calls \p Compile. A fatal error in it goes to the context of \p M, and ends
/// only that call, whose memory is lost.
void runBackEnd(llvm::Module &M, llvm::function_ref<void()> Compile);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_BACKENDERRORS_H
