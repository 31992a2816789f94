//===- Calls.h - Recognize and make direct calls ----------------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_CALLS_H
#define FERRY_PASSES_SUPPORT_CALLS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ferry {

/// Whether \p U is the callee of a call.
inline bool isDirectCall(const llvm::Use &U) {
  const auto *Call = llvm::dyn_cast<llvm::CallBase>(U.getUser());
  return Call && Call->isCallee(&U);
}

/// Calls the function \p Name, which has the types of \p Arguments.
inline llvm::CallInst *callNamed(llvm::IRBuilderBase &Builder,
                                 const llvm::Twine &Name, llvm::Type *Result,
                                 llvm::ArrayRef<llvm::Value *> Arguments) {
  llvm::SmallVector<llvm::Type *> Types(
      llvm::map_range(Arguments, [](llvm::Value *V) { return V->getType(); }));
  return Builder.CreateCall(
      Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name.str(), llvm::FunctionType::get(Result, Types, false)),
      Arguments);
}

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_CALLS_H
