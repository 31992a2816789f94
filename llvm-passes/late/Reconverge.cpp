//===- Reconverge.cpp - Gather a warp after a recursion -------------------===//
//
// Threads can return apart from a recursive function, and nothing brings them
// together before the caller's loop ends. That made a path tracer twice as
// slow. So the threads that enter a recursion together wait for each other
// after it:
//
//   %mask = call i32 @llvm.nvvm.activemask()
//   call void @recursive()
//   call void @llvm.nvvm.bar.warp.sync(i32 %mask)
//
// That would be a deadlock if one of them waited, inside the call, for
// something that another does after it. So it is left out where that cannot be
// ruled out.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/support/CallCycles.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/NVPTXTarget.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

static bool mayWaitForOtherThreads(const Instruction &I) {
  if (I.isVolatile() || I.isAtomic())
    return !I.use_empty();
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand()))
    return Assembly->hasSideEffects();
  const Function *Callee = Call->getCalledFunction();
  if (!Callee || Callee->isInterposable())
    return true;
  if (Callee->isTargetIntrinsic())
    return Callee->isConvergent() || !Callee->doesNotAccessMemory();
  return Callee->isDeclaration() && !Callee->isIntrinsic() &&
         !isLibdevice(*Callee) &&
         !is_contained(
             {"__assertfail", "__nvvm_reflect", "vprintf", "malloc", "free"},
             Callee->getName());
}

static bool runsByItself(CallNode *Start) {
  return none_of(depth_first(Start), [](const CallNode *Node) {
    return Node->F && !isLibdevice(*Node->F) &&
           any_of(instructions(Node->F), mayWaitForOtherThreads);
  });
}

/// Before sm_70, all threads of a mask would have to be at one instruction.
static bool schedulesThreadsApart(const Function &F) {
  return smVersionOf(F.getFnAttribute("target-cpu").getValueAsString()) >= 70;
}

bool ferry::reconvergeAfterRecursion(Module &M) {
  if (!mayRecurse(M))
    return false;
  CallCycles Graph(M);
  SmallVector<CallInst *> Entries;
  for (CallNode *Node : Graph.root()->Callees) {
    Function &F = *Node->F;
    if (!F.hasFnAttribute(RecursiveAttribute))
      continue;
    F.removeFnAttr(RecursiveAttribute);
    if (!Graph.cycleOf(Node) || !schedulesThreadsApart(F) ||
        !runsByItself(Node))
      continue;
    for (Use &U : F.uses())
      if (auto *Call = dyn_cast<CallInst>(U.getUser());
          Call && Call->isCallee(&U) && !Call->isMustTailCall() &&
          !Graph.cycleOf(Graph.nodeOf(Call->getFunction())))
        Entries.push_back(Call);
  }
  for (CallInst *Call : Entries) {
    IRBuilder<> Builder(Call);
    Value *Mask = Builder.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
    Builder.SetInsertPoint(Call->getNextNode());
    Builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, Mask);
    Call->getFunction()->setConvergent();
  }
  return true;
}
