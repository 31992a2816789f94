//===- LockStep.cpp - Keep a warp together around volatile accesses -------===//
//
// Much older code has the lanes of a warp exchange values through volatile
// memory, with no __syncwarp():
//
//   if (Lane < 16) Sum[Lane] += Sum[Lane + 16];
//   if (Lane < 8)  Sum[Lane] += Sum[Lane + 8];
//
// CUDA no longer promises that, but a GPU reconverges after each branch, so it
// works there. In a function with such accesses, a simulated thread therefore
// stops before each of them, at the end of each iteration, and when it returns.
// These steps are numbered in the order of the code, and the lanes with the
// lowest number go first.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Retarget.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

static bool isVolatileExchange(const Instruction &I) {
  const Value *Pointer = getLoadStorePointerOperand(&I);
  return Pointer && I.isVolatile() &&
         !isa<AllocaInst>(getUnderlyingObject(Pointer));
}

/// In reverse post-order, but with all of a loop before what follows it.
static std::vector<BasicBlock *> inOrderOfCode(Function &F,
                                               const LoopInfo &Loops) {
  ReversePostOrderTraversal<Function *> Traversal(&F);
  std::vector<BasicBlock *> Blocks(Traversal.begin(), Traversal.end());
  // The numbers of the headers around a block, and then its own.
  DenseMap<const BasicBlock *, SmallVector<unsigned, 4>> Path;
  for (auto [Number, B] : enumerate(Blocks)) {
    const Loop *Around = Loops.getLoopFor(B);
    if (Loops.isLoopHeader(B))
      Around = Around->getParentLoop();
    auto Own = Path.lookup(Around ? Around->getHeader() : nullptr);
    Own.push_back(Number);
    Path[B] = std::move(Own);
  }
  sort(Blocks, [&](const BasicBlock *A, const BasicBlock *B) {
    return Path.at(A) < Path.at(B);
  });
  return Blocks;
}

void ferry::sim::addLockSteps(Function &F) {
  if (none_of(instructions(F), isVolatileExchange))
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  unsigned Steps = 0;
  for (BasicBlock *B : inOrderOfCode(F, Loops)) {
    const Loop *Around = Loops.getLoopFor(B);
    const bool IsLatch = Around && Around->isLoopLatch(B);
    for (Instruction &I : *B) {
      if (!isVolatileExchange(I) && !isa<ReturnInst>(I) &&
          !(IsLatch && I.isTerminator()))
        continue;
      IRBuilder<> Builder(&I);
      callSimulator(Builder, "step", Builder.getVoidTy(),
                    Builder.getInt32(isa<ReturnInst>(I) ? ~0U : ++Steps));
    }
  }
}
