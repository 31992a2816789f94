//===- SetUpKernel.h - Variables that the runtime sets ----------*- C++ -*-===//

#ifndef FERRY_PASSES_LATE_SETUPKERNEL_H
#define FERRY_PASSES_LATE_SETUPKERNEL_H

#include "llvm/IR/IRBuilder.h"

namespace ferry {

/// Reads format::StackFloorVariable or format::ErrorLogVariable, as an i64. It
/// is 0 in a launch that has bypassed the runtime.
llvm::Value *loadSetUpVariable(llvm::IRBuilderBase &Builder,
                               llvm::StringRef Name);

/// The address of a new local variable, as an i64. The builder must be in an
/// entry block.
llvm::Value *stackAddress(llvm::IRBuilderBase &Builder);

} // namespace ferry

#endif // FERRY_PASSES_LATE_SETUPKERNEL_H
