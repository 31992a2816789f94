//===- Legalize.h - Lower a module to libNVVM's dialect ---------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_LEGALIZE_H
#define FERRY_PASSES_NVVM_LEGALIZE_H

#include "llvm-passes/nvvm/lower/Settings.h"
#include "llvm/IR/PassManager.h"

namespace ferry::nvvm {

/// Runs all the passes. \returns false once it has reported an error.
bool legalize(llvm::Module &M, Settings &For);

/// Adds ferry-legalize-nvvm, or one of its passes, if \p Name is that.
bool addPassNamed(llvm::StringRef Name, llvm::ModulePassManager &Passes);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_LEGALIZE_H
