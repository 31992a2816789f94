//===- ThreadingQueries.cpp - A device is never single-threaded -----------===//
//
// libstdc++ updates the count of a shared_ptr without atomics for as long as
// the process has only one thread. That says nothing about a kernel, so device
// code gets a constant answer in place of the host's:
//
//   @__libc_single_threaded = external addrspace(1) global i8
//   @__libc_single_threaded = internal addrspace(1) constant i8 0
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/prepare/ThreadingQueries.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

void ferry::answerThreadingQueries(Module &M, Annotations &Notes) {
  // glibc has this variable since version 2.32.
  if (GlobalVariable *Flag = M.getNamedGlobal("__libc_single_threaded");
      Flag && Flag->isDeclaration()) {
    Flag->setInitializer(Constant::getNullValue(Flag->getValueType()));
    Flag->setLinkage(GlobalValue::InternalLinkage);
    Flag->setConstant(true);
    erase_if(Notes.Globals,
             [&](const GlobalNote &Note) { return Note.Global == Flag; });
  }
  // Before that, libstdc++ asks whether the program is linked with libpthread.
  if (Function *IsActive = M.getFunction("_ZL18__gthread_active_pv");
      IsActive && IsActive->getReturnType()->isIntegerTy()) {
    IsActive->dropAllReferences();
    IRBuilder<>(BasicBlock::Create(M.getContext(), "", IsActive))
        .CreateRet(ConstantInt::get(IsActive->getReturnType(), 1));
    IsActive->setLinkage(GlobalValue::InternalLinkage);
  }
}
