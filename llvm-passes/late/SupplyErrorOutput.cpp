//===- SupplyErrorOutput.cpp - Define the vprintf for stderr --------------===//
//
// Until now it was a declaration, so that the access analysis could take it for
// what it is: a function that only reads.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/late/SetUpKernel.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/DeviceLibrary.h"

using namespace llvm;

bool ferry::supplyErrorOutput(Module &M) {
  Function *Print = M.getFunction(PrintToStderr);
  if (!Print || !Print->isDeclaration())
    return false;
  Print->setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> Builder(BasicBlock::Create(M.getContext(), "", Print));
  Value *Log = Builder.CreateIntToPtr(
      loadSetUpVariable(Builder, format::ErrorLogVariable), Builder.getPtrTy());
  Builder.CreateRet(callNamed(Builder, "ferry_write_log", Builder.getInt32Ty(),
                              {Log, Print->getArg(0), Print->getArg(1)}));
  linkOwnLibrary(M);
  return true;
}
