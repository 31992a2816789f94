//===- WeakHooks.cpp - Call Ferry's libraries if they are linked ----------===//

#include "llvm-passes/host/WeakHooks.h"

#include "llvm/IR/Module.h"

using namespace llvm;

FunctionCallee ferry::declareWeakHook(Module &M, StringRef Name,
                                      FunctionType *Type) {
  FunctionCallee Hook = M.getOrInsertFunction(Name, Type);
  cast<Function>(Hook.getCallee())
      ->setLinkage(GlobalValue::ExternalWeakLinkage);
  return Hook;
}

void ferry::wrapWithWeakHook(Function &Original, StringRef Suffix,
                             StringRef HookName, FunctionType *HookType,
                             function_ref<bool(Use &)> ShouldReplace,
                             HookCaller CallHook) {
  Module &M = *Original.getParent();
  LLVMContext &Context = M.getContext();
  Function *Wrapper = Function::createWithDefaultAttr(
      Original.getFunctionType(), GlobalValue::InternalLinkage, 0,
      Original.getName() + Suffix, &M);
  Original.replaceUsesWithIf(Wrapper, ShouldReplace);

  FunctionCallee Hook = declareWeakHook(M, HookName, HookType);
  IRBuilder<> Builder(BasicBlock::Create(Context, "", Wrapper));
  BasicBlock *Present = BasicBlock::Create(Context, "", Wrapper);
  BasicBlock *Absent = BasicBlock::Create(Context, "", Wrapper);
  Builder.CreateCondBr(Builder.CreateIsNotNull(Hook.getCallee()), Present,
                       Absent);
  SmallVector<Value *> Arguments(make_pointer_range(Wrapper->args()));
  Builder.SetInsertPoint(Present);
  Builder.CreateRet(CallHook(Builder, Hook, Arguments));
  Builder.SetInsertPoint(Absent);
  Builder.CreateRet(Builder.CreateCall(&Original, Arguments));
}
