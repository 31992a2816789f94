//===- FunctionBody.cpp - A function, as the analysis reads it ------------===//

#include "llvm-passes/analysis/FunctionBody.h"

#include "llvm-passes/analysis/IndirectCalls.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace ferry;
using namespace llvm;

/// The most instructions in a row that are folded.
static constexpr unsigned FoldingDepth = 8;

/// These make few new values, so that constants do not multiply contexts.
static bool isFolded(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  return I &&
         (isa<CastInst, ICmpInst>(I) || I->getOpcode() == Instruction::Xor);
}

static bool reachesBranchOrCall(const Value &V, unsigned Depth = 0) {
  return Depth <= FoldingDepth && any_of(V.users(), [&](const User *U) {
           return isa<BranchInst, SwitchInst, CallInst>(U) ||
                  (isFolded(*U) && reachesBranchOrCall(*U, Depth + 1));
         });
}

/// Matches `for (p = a + 1; p != a + 5; ++p)`, if only the body uses `p`. For a
/// global, that is all that the IR has left of a range-based for.
static std::optional<FunctionBody::Cursor>
matchCursor(const PHINode &Phi, const DominatorTree &Dominators) {
  using namespace PatternMatch;
  Value *End = nullptr;
  BasicBlock *Body = nullptr, *Exit = nullptr;
  const Instruction *Branch = Phi.getParent()->getTerminator();
  if (!Phi.getType()->isPointerTy() || Phi.getNumIncomingValues() != 2 ||
      !match(Branch, m_Br(m_SpecificICmp(ICmpInst::ICMP_NE, m_Specific(&Phi),
                                         m_Value(End)),
                          Body, Exit)) ||
      Body == Exit || !all_of(Phi.uses(), [&](const Use &U) {
        return U.getUser() == cast<BranchInst>(Branch)->getCondition() ||
               Dominators.dominates(BasicBlockEdge(Phi.getParent(), Body), U);
      }))
    return std::nullopt;
  for (unsigned Back : {0, 1}) {
    const Value *Start = Phi.getIncomingValue(1 - Back);
    int64_t Step = Phi.getIncomingValue(Back)
                       ->getPointerOffsetFrom(&Phi, Phi.getDataLayout())
                       .value_or(0);
    int64_t Length =
        End->getPointerOffsetFrom(Start, Phi.getDataLayout()).value_or(0);
    if (Step > 0 && Length > 0 && Length % Step == 0)
      return {{Start, StridedInterval::steps(Step, Length / Step)}};
  }
  return std::nullopt;
}

FunctionBody::FunctionBody(const Function &Original) : Original(Original) {
  ValueToValueMapTy Map;
  Copy = CloneFunction(const_cast<Function *>(&Original), Map);
  SmallVector<AllocaInst *> Scalars;
  for (Instruction &I : Copy->getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && isAllocaPromotable(Alloca))
      Scalars.push_back(Alloca);
  DominatorTree Dominators(*Copy);
  PromoteMemToReg(Scalars, Dominators);
  for (BasicBlock *Block : ReversePostOrderTraversal(Copy))
    append_range(Instructions, make_pointer_range(*Block));
  for (const Instruction *I : Instructions)
    if (const auto *Phi = dyn_cast<PHINode>(I))
      if (std::optional<Cursor> Found = matchCursor(*Phi, Dominators))
        Cursors[Phi] = *Found;
  for (Instruction &I : instructions(const_cast<Function &>(Original)))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isIndirectCall()) {
      OriginalCalls[Map[Call]] = Call;
      if (auto &InCopy = *cast<CallBase>(Map[Call]); !matchVirtualCall(InCopy))
        shareCallbackHolder(InCopy);
    }
  for (const Instruction *I : Instructions) {
    std::optional<TableRead> Read;
    if (const auto *Call = dyn_cast<CallBase>(I))
      Read = matchVirtualCall(*Call);
    else if (const auto *GEP = dyn_cast<GetElementPtrInst>(I))
      if (std::optional<BaseStep> Step = matchBaseStep(*GEP))
        Read = Step->Read;
    if (Read) {
      TablePointers.insert(Read->Table);
      TableReads.insert(Read->Value);
    }
  }
  for (const Argument &A : Copy->args())
    Steering.push_back(reachesBranchOrCall(A));
}

Constant *FunctionBody::fold(const Value &V, const KnownArguments &Known,
                             unsigned Depth) {
  if (isa<ConstantInt, ConstantPointerNull>(V))
    return const_cast<Constant *>(cast<Constant>(&V));
  if (const auto *A = dyn_cast<Argument>(&V))
    return A->getArgNo() < Known.size() ? Known[A->getArgNo()] : nullptr;
  if (!isFolded(V) || Depth == FoldingDepth)
    return nullptr;
  const auto &I = cast<Instruction>(V);
  SmallVector<Constant *> Operands;
  for (const Value *Operand : I.operands())
    if (!Operands.emplace_back(fold(*Operand, Known, Depth + 1)))
      return nullptr;
  return dyn_cast_or_null<ConstantInt>(
      ConstantFoldInstOperands(&I, Operands, I.getDataLayout()));
}

FunctionBody::BlockSet
FunctionBody::findLiveBlocks(const KnownArguments &Known) const {
  auto Decided = [&](const Value *Condition) {
    return dyn_cast_or_null<ConstantInt>(fold(*Condition, Known));
  };
  BlockSet Live;
  for (SmallVector<const BasicBlock *> Pending = {&Copy->getEntryBlock()};
       !Pending.empty();) {
    const BasicBlock *Block = Pending.pop_back_val();
    if (!Live.insert(Block).second)
      continue;
    const auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    const auto *Switch = dyn_cast<SwitchInst>(Block->getTerminator());
    const ConstantInt *Value = Branch && Branch->isConditional()
                                   ? Decided(Branch->getCondition())
                               : Switch ? Decided(Switch->getCondition())
                                        : nullptr;
    if (!Value)
      append_range(Pending, successors(Block));
    else if (Branch)
      Pending.push_back(Branch->getSuccessor(Value->isZero()));
    else
      Pending.push_back(Switch->findCaseValue(Value)->getCaseSuccessor());
  }
  return Live;
}

bool FunctionBody::mayBeThreadIndex(const Value &V,
                                    const SmallBitVector &Indices) {
  constexpr size_t Budget = 64;
  SmallSetVector<const Value *, 16> Inputs;
  Inputs.insert(&V);
  for (size_t I = 0; I < std::min(Inputs.size(), Budget); ++I) {
    const Value *Input = Inputs[I];
    if (const auto *A = dyn_cast<Argument>(Input); A && Indices[A->getArgNo()])
      return true;
    if (const auto *Call = dyn_cast<CallInst>(Input)) {
      StringRef Name = Call->getCalledOperand()->getName();
      if (Name.contains("sreg.tid") || Name.contains("sreg.ctaid") ||
          Name.contains("threadIdx") || Name.contains("blockIdx"))
        return true;
    } else if (isa<BinaryOperator, CastInst, PHINode>(Input)) {
      Inputs.insert_range(cast<Instruction>(Input)->operand_values());
    }
  }
  return false;
}

/// If \p Block ends in a test like `i < n`: where it goes if that holds.
static const BasicBlock *findInBoundsSuccessor(const BasicBlock &Block,
                                               const SmallBitVector &Indices) {
  const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  const auto *Test = Branch && Branch->isConditional()
                         ? dyn_cast<ICmpInst>(Branch->getCondition())
                         : nullptr;
  if (!Test || Test->isEquality())
    return nullptr;
  for (unsigned Side : {0, 1}) {
    if (!FunctionBody::mayBeThreadIndex(*Test->getOperand(Side), Indices))
      continue;
    // `i < 1` and `i > 0` single out one thread.
    const auto *Bound = dyn_cast<ConstantInt>(Test->getOperand(1 - Side));
    if (Bound && Bound->getValue().sle(1))
      return nullptr;
    bool IsLess = ICmpInst::isLT(Test->getPredicate()) ||
                  ICmpInst::isLE(Test->getPredicate());
    return Branch->getSuccessor(IsLess == (Side == 1));
  }
  return nullptr;
}

const FunctionBody::BlockSet &
FunctionBody::commonBlocks(const SmallBitVector &Indices) {
  for (const auto &[Known, Common] : CommonByIndices)
    if (Known == Indices)
      return Common;
  BlockSet &Common = CommonByIndices.emplace_back(Indices, BlockSet()).second;
  PostDominatorTree Tree(*Copy);
  for (SmallVector<const BasicBlock *> Pending = {&Copy->getEntryBlock()};
       !Pending.empty();) {
    const BasicBlock *Block = Pending.pop_back_val();
    if (!Block || !Common.insert(Block).second)
      continue;
    Pending.push_back(Tree[Block]->getIDom()->getBlock());
    Pending.push_back(findInBoundsSuccessor(*Block, Indices));
  }
  return Common;
}
