//===- IndirectGlobals.cpp - Reach a global by a pointer ------------------===//

#include "tools/session/IndirectGlobals.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

bool ferry::repl::accessIndirectly(GlobalVariable &Variable,
                                   GlobalVariable &GOTEntry) {
  removeFromUsedLists(*Variable.getParent(), [&](Constant *C) {
    return C->stripPointerCasts() == &Variable;
  });
  // Clang's code casts it to a generic pointer before anything else.
  SmallVector<Constant *> Addresses = {&Variable};
  if (Variable.getAddressSpace())
    Addresses = {
        ConstantExpr::getAddrSpaceCast(&Variable, GOTEntry.getValueType())};
  convertUsersOfConstantsToInstructions(Addresses);
  DenseMap<Function *, Value *> Loaded;
  for (Use &U : make_early_inc_range(Addresses[0]->uses())) {
    auto *User = dyn_cast<Instruction>(U.getUser());
    if (!User)
      continue;
    Value *&Address = Loaded[User->getFunction()];
    if (!Address) {
      BasicBlock &Entry = User->getFunction()->getEntryBlock();
      Address = IRBuilder<>(&Entry, Entry.begin())
                    .CreateLoad(GOTEntry.getValueType(), &GOTEntry);
    }
    U.set(Address);
  }
  Variable.removeDeadConstantUsers();
  if (!Variable.use_empty())
    return false;
  Variable.eraseFromParent();
  return true;
}
