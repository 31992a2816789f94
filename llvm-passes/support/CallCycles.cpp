//===- CallCycles.cpp - A call graph with indirect calls ------------------===//

#include "llvm-passes/support/CallCycles.h"

#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

CallNode *CallCycles::add(const void *Key, Function *F) {
  CallNode *&Known = ByKey[Key];
  if (!Known)
    Known = &Nodes.emplace_back(CallNode{F, {}});
  return Known;
}

CallCycles::CallCycles(Module &M) : Nodes(1) {
  for (bool Kernels : {true, false})
    for (Function &F : M)
      if (!F.isDeclaration() && F.hasKernelCallingConv() == Kernels)
        root()->Callees.push_back(add(&F, &F));

  for (CallNode *Node : root()->Callees) {
    Function &F = *Node->F;
    if (!F.hasKernelCallingConv() && isCalledThroughPointer(F))
      add(F.getFunctionType(), nullptr)->Callees.push_back(Node);
    SmallSetVector<CallNode *, 8> Callees;
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm())
        continue;
      auto *Named = dyn_cast<Function>(
          Call->getCalledOperand()->stripPointerCastsAndAliases());
      if (!Named || !Named->isDeclaration())
        Callees.insert(Named ? nodeOf(Named)
                             : add(Call->getFunctionType(), nullptr));
    }
    Node->Callees.assign(Callees.begin(), Callees.end());
  }

  unsigned Number = 0;
  for (auto Component = scc_begin(root()); !Component.isAtEnd(); ++Component) {
    ++Number;
    if (Component.hasCycle())
      for (const CallNode *Node : *Component)
        Cycles[Node] = Number;
  }
}
