//===- WeakHooks.h - Call Ferry's libraries if they are linked --*- C++ -*-===//

#ifndef FERRY_PASSES_HOST_WEAKHOOKS_H
#define FERRY_PASSES_HOST_WEAKHOOKS_H

#include "llvm/IR/IRBuilder.h"

namespace ferry {

/// Declares a function whose address is null in a program that lacks it.
llvm::FunctionCallee declareWeakHook(llvm::Module &M, llvm::StringRef Name,
                                     llvm::FunctionType *Type);

/// Emits the call of \p Hook, and returns the wrapper's result.
using HookCaller = llvm::function_ref<llvm::Value *(
    llvm::IRBuilder<> &, llvm::FunctionCallee Hook,
    llvm::SmallVector<llvm::Value *> Arguments)>;

/// Replaces the uses of \p Original that \p ShouldReplace selects by a wrapper,
/// whose name ends in \p Suffix. That goes through \p CallHook if the program
/// has the hook, and otherwise calls \p Original.
void wrapWithWeakHook(llvm::Function &Original, llvm::StringRef Suffix,
                      llvm::StringRef HookName, llvm::FunctionType *HookType,
                      llvm::function_ref<bool(llvm::Use &)> ShouldReplace,
                      HookCaller CallHook);

} // namespace ferry

#endif // FERRY_PASSES_HOST_WEAKHOOKS_H
