//===- ThreadIntrinsics.cpp - Registers, barriers and warps ---------------===//

#include "runtime/sim/Execution.h"
#include "runtime/sim/Retarget.h"

#include "runtime/sim/ptx/Expand.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace ferry::sim;
using namespace llvm;

namespace {
struct WarpRow {
  StringLiteral Prefix;
  WarpOperation Operation;
};

constexpr WarpRow WarpRows[] = {
    {"bar.warp.sync", WarpOperation::Sync},
    {"activemask", WarpOperation::ActiveMask},
    {"shfl.sync.idx.", WarpOperation::ShuffleIndex},
    {"shfl.sync.up.", WarpOperation::ShuffleUp},
    {"shfl.sync.down.", WarpOperation::ShuffleDown},
    {"shfl.sync.bfly.", WarpOperation::ShuffleXor},
    {"vote.all.sync", WarpOperation::All},
    {"vote.any.sync", WarpOperation::Any},
    {"vote.uni.sync", WarpOperation::Uniform},
    {"vote.ballot.sync", WarpOperation::Ballot},
    {"match.any.sync.", WarpOperation::MatchAny},
    {"match.all.sync.", WarpOperation::MatchAll},
    {"elect.sync", WarpOperation::Elect},
    {"redux.sync.add", WarpOperation::ReduceAdd},
    {"redux.sync.and", WarpOperation::ReduceAnd},
    {"redux.sync.or", WarpOperation::ReduceOr},
    {"redux.sync.xor", WarpOperation::ReduceXor},
    {"redux.sync.min", WarpOperation::ReduceMin},
    {"redux.sync.max", WarpOperation::ReduceMax},
    {"redux.sync.umin", WarpOperation::ReduceUnsignedMin},
    {"redux.sync.umax", WarpOperation::ReduceUnsignedMax},
};
} // namespace

static Value *lowerWarp(IRBuilderBase &Builder, WarpOperation Operation,
                        CallInst &Call) {
  auto Operand = [&](unsigned Index, Type *As) -> Value * {
    if (Index >= Call.arg_size())
      return Constant::getNullValue(As);
    Value *V = Call.getArgOperand(Index);
    return Builder.CreateZExt(
        Builder.CreateBitCast(
            V, Builder.getIntNTy(V->getType()->getPrimitiveSizeInBits())),
        As);
  };
  Type *Word = Builder.getInt32Ty(), *Long = Builder.getInt64Ty();
  // Only a reduction has its value before its mask.
  unsigned Mask = Operation >= WarpOperation::ReduceAdd;
  Value *Result =
      callSimulator(Builder, "warp", Long,
                    {Builder.getInt32(static_cast<unsigned>(Operation)),
                     Operand(Mask, Word), Operand(1 - Mask, Long),
                     Operand(2, Word), Operand(3, Word), currentSite(Builder)});
  auto ValueAs = [&](Type *T) {
    return Builder.CreateTruncOrBitCast(Builder.CreateTrunc(Result, Word), T);
  };
  Type *Returned = Call.getType();
  if (!Returned->isStructTy())
    return Returned->isVoidTy() ? Result : ValueAs(Returned);
  Value *Pair =
      Builder.CreateInsertValue(PoisonValue::get(Returned),
                                ValueAs(Returned->getStructElementType(0)), 0);
  return Builder.CreateInsertValue(
      Pair, Builder.CreateIsNotNull(Builder.CreateLShr(Result, 32)), 1);
}

static Value *lowerBarrier(IRBuilderBase &Builder, StringRef Name,
                           CallInst &Call) {
  const bool Counted = Name.ends_with(".count");
  const unsigned Kind =
      (Name.starts_with("arrive.") ? BarrierPlain : BarrierWaits) |
      (Name.contains(".aligned.") ? BarrierAligned : BarrierPlain) |
      (Counted ? BarrierCounted : BarrierPlain);
  const bool Inverted = Name.starts_with("red.and.");
  Value *Vote = Name.starts_with("red.")
                    ? Call.getArgOperand(Call.arg_size() - 1)
                    : Builder.getFalse();
  Value *Count = callSimulator(
      Builder, "barrier", Builder.getInt32Ty(),
      {Call.getArgOperand(0),
       Counted ? Call.getArgOperand(1) : Builder.getInt32(0),
       Builder.getInt32(Kind),
       Builder.CreateZExt(Inverted ? Builder.CreateNot(Vote) : Vote,
                          Builder.getInt32Ty()),
       currentSite(Builder)});
  if (!Call.getType()->isIntegerTy(1))
    return Count;
  return Inverted ? Builder.CreateIsNull(Count)
                  : Builder.CreateIsNotNull(Count);
}

static Value *lowerIsInSpace(IRBuilderBase &Builder, StringRef Name,
                             CallInst &Call) {
  // A cluster here has one block.
  unsigned Space = StringSwitch<unsigned>(Name)
                       .Case("global", NVPTXAS::ADDRESS_SPACE_GLOBAL)
                       .Case("const", NVPTXAS::ADDRESS_SPACE_CONST)
                       .Case("local", NVPTXAS::ADDRESS_SPACE_LOCAL)
                       .Default(NVPTXAS::ADDRESS_SPACE_SHARED);
  return Builder.CreateIsNotNull(
      callSimulator(Builder, "is_in_space", Builder.getInt32Ty(),
                    {Call.getArgOperand(0), Builder.getInt32(Space)}));
}

/// The atomics of atomicAdd_block() and its kin.
static Value *lowerScopedAtomic(IRBuilderBase &Builder, StringRef Name,
                                CallInst &Call) {
  Value *Pointer = Call.getArgOperand(0), *Operand = Call.getArgOperand(1);
  if (Name.starts_with("cas.gen."))
    return Builder.CreateExtractValue(
        Builder.CreateAtomicCmpXchg(Pointer, Operand, Call.getArgOperand(2), {},
                                    AtomicOrdering::Monotonic,
                                    AtomicOrdering::Monotonic),
        0);
  // The intrinsic has no sign, and the back end takes it for signed.
  auto Operation =
      Name.starts_with("add.gen.f")
          ? AtomicRMWInst::FAdd
          : ptx::atomicOperation(Name.split(".gen.").first, /*IsSigned=*/true);
  return Operation == AtomicRMWInst::BAD_BINOP
             ? nullptr
             : Builder.CreateAtomicRMW(Operation, Pointer, Operand, {},
                                       AtomicOrdering::Monotonic);
}

Value *ferry::sim::lowerThreadIntrinsic(IRBuilderBase &Builder, StringRef Name,
                                        CallInst &Call) {
  if (Name.consume_front("read.ptx.sreg.")) {
    std::optional<unsigned> Number = findRegister(Name);
    if (!Number)
      return nullptr;
    return Builder.CreateTrunc(callSimulator(Builder, "register",
                                             Builder.getInt64Ty(),
                                             Builder.getInt32(*Number)),
                               Call.getType());
  }
  if (Name.consume_front("barrier.cta."))
    return lowerBarrier(Builder, Name, Call);
  if (Name.consume_front("isspacep."))
    return lowerIsInSpace(Builder, Name, Call);
  if (Name.consume_front("atomic."))
    return lowerScopedAtomic(Builder, Name, Call);
  if (Name.starts_with("membar.") || Name.starts_with("fence."))
    return Builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
  if (Name == "nanosleep" || Name == "exit")
    return callSimulator(Builder, Name, Builder.getVoidTy(), {});
  if (Name == "reflect")
    return Builder.getInt32(0);
  for (const WarpRow &Row : WarpRows)
    if (Name.starts_with(Row.Prefix))
      return lowerWarp(Builder, Row.Operation, Call);
  return nullptr;
}
