//===- CallChains.cpp - The way from a kernel to a function ---------------===//

#include "llvm-passes/support/CallChains.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

CallerMap ferry::findReachable(ArrayRef<Function *> Roots) {
  CallerMap Found;
  for (Function *Root : Roots)
    Found[Root] = {};
  SmallPtrSet<Constant *, 32> Seen;
  for (size_t Next = 0; Next < Found.size(); ++Next) {
    Function *F = Found.getArrayRef()[Next].first;
    for (Instruction &I : instructions(F)) {
      SmallVector<Value *> Pending(I.operand_values());
      while (!Pending.empty()) {
        auto *C = dyn_cast_or_null<Constant>(Pending.pop_back_val());
        if (auto *Callee = dyn_cast_or_null<Function>(C))
          Found.insert({Callee, {F, I.getDebugLoc()}});
        else if (C && !isa<ConstantData>(C) && Seen.insert(C).second)
          append_range(Pending, C->operand_values());
      }
    }
  }
  return Found;
}

SmallVector<Function *> ferry::findEntries(Module &M, bool Relocatable) {
  SmallVector<Function *> Entries;
  for (Function &F : M)
    if (!F.isDeclaration() && (F.hasKernelCallingConv() ||
                               (Relocatable && !F.isDiscardableIfUnused())))
      Entries.push_back(&F);
  return Entries;
}

CallChain ferry::chainTo(const CodePoint &Last, const CallerMap &Callers) {
  CallChain Chain = {Last};
  for (CodePoint Before;
       (Before = Callers.lookup(const_cast<Function *>(Chain.front().In))).In;)
    Chain.insert(Chain.begin(), Before);
  return Chain;
}
