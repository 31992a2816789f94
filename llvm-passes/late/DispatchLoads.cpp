//===- DispatchLoads.cpp - Load once what all overriders load -------------===//
//
// A warp whose threads meet three classes runs three inlined overriders, one
// after the other, and waits for the loads of each. LLVM hoists a load that all
// cases of a `switch` have, but not out of a chain of comparisons:
//
//   if (o->table == &Circle::table) r = pi * load(o + 8) ...
//   else if (o->table == &Square::table) r = load(o + 8) ...
//   else trap;
//
// This pass moves such a load in front of the chain.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"

#include "llvm-passes/Metadata.h"
#include "llvm-passes/analysis/IndirectCalls.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

/// The load whose result the branch of \p Block compares with a table.
static LoadInst *testedTable(const BasicBlock &Block) {
  const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  const auto *Test = Branch && Branch->isConditional()
                         ? dyn_cast<ICmpInst>(Branch->getCondition())
                         : nullptr;
  return Test && Test->isEquality() && isa<ConstantExpr>(Test->getOperand(1))
             ? dyn_cast<LoadInst>(Test->getOperand(0))
             : nullptr;
}

static bool onlyTraps(const BasicBlock &Block) {
  const auto *Call = dyn_cast<IntrinsicInst>(&Block.front());
  return Call && Call->getIntrinsicID() == Intrinsic::trap;
}

/// The blocks that the chain of tests from \p Head leads to. There are none if
/// something else leads to one of them.
static SmallVector<BasicBlock *> findCases(BasicBlock &Head,
                                           const LoadInst &Table) {
  SmallVector<BasicBlock *> Cases;
  for (SmallVector<BasicBlock *> Pending(successors(&Head));
       !Pending.empty();) {
    BasicBlock *Block = Pending.pop_back_val();
    if (onlyTraps(*Block))
      continue;
    if (Block == &Head || !Block->getSinglePredecessor())
      return {};
    if (testedTable(*Block) == &Table && hasNItems(*Block, 2))
      append_range(Pending, successors(Block));
    else
      Cases.push_back(Block);
  }
  return Cases;
}

static bool hoistFromCases(BasicBlock &Head, LoadInst &Table) {
  const SmallVector<BasicBlock *> Cases = findCases(Head, Table);
  const Member Object =
      memberAt(*Table.getPointerOperand(), Head.getDataLayout());
  // The first load of each member in each case.
  MapVector<std::pair<int64_t, Type *>, SmallVector<LoadInst *>> Loads;
  for (BasicBlock *Case : Cases)
    for (Instruction &I : *Case) {
      if (I.mayWriteToMemory() ||
          !isGuaranteedToTransferExecutionToSuccessor(&I))
        break;
      auto *Load = dyn_cast<LoadInst>(&I);
      if (!Load || Load->getPointerOperandType() != Object.Base->getType())
        continue;
      const Member At =
          memberAt(*Load->getPointerOperand(), Head.getDataLayout());
      if (At.Base != Object.Base)
        continue;
      SmallVector<LoadInst *> &Same = Loads[{At.Offset, Load->getType()}];
      if (Same.empty() || Same.back()->getParent() != Case)
        Same.push_back(Load);
    }

  bool Changed = false;
  IRBuilder<> Builder(Head.getTerminator());
  for (auto &[At, Same] : Loads) {
    if (Same.size() < 2 || Same.size() != Cases.size())
      continue;
    Align Least = Same.front()->getAlign();
    for (const LoadInst *Each : Same)
      Least = std::min(Least, Each->getAlign());
    Value *Hoisted = Builder.CreateAlignedLoad(
        At.second,
        Builder.CreatePtrAdd(const_cast<Value *>(Object.Base),
                             Builder.getInt64(At.first)),
        Least);
    for (LoadInst *Each : Same) {
      Each->replaceAllUsesWith(Hoisted);
      Each->eraseFromParent();
    }
    Changed = true;
  }
  return Changed;
}

bool ferry::hoistDispatchLoads(Module &M) {
  return any_of(M,
                [](const Function &F) {
                  return F.getName().starts_with(CodeKernelPrefix);
                }) &&
         hoistLoadsOfAllDispatches(M);
}

bool ferry::hoistLoadsOfAllDispatches(Module &M) {
  bool Changed = false;
  for (Function &F : M)
    for (BasicBlock &Block : F)
      if (LoadInst *Table = testedTable(Block); Table && !F.hasOptNone())
        Changed |= hoistFromCases(Block, *Table);
  return Changed;
}
