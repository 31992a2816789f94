//===- Operations.cpp - Instructions newer than LLVM 7 --------------------===//
//
// libNVVM leaves an intrinsic that it does not know as a call of an external
// function. The common ones are expanded here into older instructions, which
// it can optimize:
//
//   %m = call i32 @llvm.smax.i32(i32 %a, i32 %b)
//   %m = select (icmp sgt i32 %a, %b), i32 %a, i32 %b
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/lower/InlinePTX.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

namespace {

/// Hints, which may be dropped.
constexpr Intrinsic::ID Hints[] = {
    Intrinsic::assume,          Intrinsic::donothing,
    Intrinsic::sideeffect,      Intrinsic::experimental_noalias_scope_decl,
    Intrinsic::invariant_start, Intrinsic::invariant_end,
    Intrinsic::var_annotation,  Intrinsic::fake_use,
    Intrinsic::prefetch,        Intrinsic::pseudoprobe};
/// Hints that return their first operand.
constexpr Intrinsic::ID Identities[] = {Intrinsic::expect,
                                        Intrinsic::expect_with_probability,
                                        Intrinsic::annotation,
                                        Intrinsic::ptr_annotation,
                                        Intrinsic::launder_invariant_group,
                                        Intrinsic::strip_invariant_group};

Value *saturate(IRBuilderBase &B, SaturatingInst &I) {
  Value *X = I.getLHS(), *Y = I.getRHS(),
        *Wrapped = B.CreateBinOp(I.getBinaryOp(), X, Y);
  Type *T = I.getType();
  Value *Zero = Constant::getNullValue(T);
  bool Adds = I.getBinaryOp() == Instruction::Add;
  if (!I.isSigned())
    return Adds ? B.CreateSelect(B.CreateICmpULT(Wrapped, X),
                                 Constant::getAllOnesValue(T), Wrapped)
                : B.CreateSelect(B.CreateICmpULT(X, Y), Zero, Wrapped);
  // It has overflowed if it moved against the sign of Y.
  Value *Fell = B.CreateICmpSLT(Wrapped, X);
  Value *ShouldFall =
      Adds ? B.CreateICmpSLT(Y, Zero) : B.CreateICmpSGT(Y, Zero);
  unsigned Bits = T->getScalarSizeInBits();
  Value *Limit = B.CreateSelect(
      ShouldFall, ConstantInt::get(T, APInt::getSignedMinValue(Bits)),
      ConstantInt::get(T, APInt::getSignedMaxValue(Bits)));
  return B.CreateSelect(B.CreateXor(Fell, ShouldFall), Limit, Wrapped);
}

Value *funnelShift(IRBuilderBase &B, IntrinsicInst &I) {
  Value *High = I.getArgOperand(0), *Low = I.getArgOperand(1);
  Type *T = I.getType();
  bool Left = I.getIntrinsicID() == Intrinsic::fshl;
  if (T->isIntegerTy(32))
    return emitPTX(
        B, Twine(Left ? "shf.l" : "shf.r") + ".wrap.b32 $0, $1, $2, $3;", T,
        {Low, High, I.getArgOperand(2)}, Pure);
  unsigned Bits = T->getScalarSizeInBits();
  if (Bits == 1)
    return Left ? High : Low;
  Value *By = B.CreateURem(I.getArgOperand(2), ConstantInt::get(T, Bits));
  // In two steps, as a shift by the whole width is undefined.
  Value *Rest = B.CreateSub(ConstantInt::get(T, Bits - 1), By);
  return Left ? B.CreateOr(B.CreateShl(High, By),
                           B.CreateLShr(B.CreateLShr(Low, 1), Rest))
              : B.CreateOr(B.CreateLShr(Low, By),
                           B.CreateShl(B.CreateShl(High, 1), Rest));
}

Value *classify(IRBuilderBase &B, Value *X, FPClassTest Wanted) {
  const fltSemantics &Format = X->getType()->getFltSemantics();
  Value *Bits = B.CreateBitCast(X, B.getIntNTy(APFloat::getSizeInBits(Format)));
  APInt Infinity = APFloat::getInf(Format).bitcastToAPInt(),
        One(Infinity.getBitWidth(), 1);
  APInt Sign = APInt::getSignMask(Infinity.getBitWidth());
  // Each class is a run of magnitudes, which starts here and ends at the next.
  const std::pair<FPClassTest, APInt> Runs[] = {
      {fcZero, One - 1},
      {fcSubnormal, One},
      {fcNormal, APFloat::getSmallestNormalized(Format).bitcastToAPInt()},
      {fcInf, Infinity},
      {fcSNan, Infinity + 1},
      {fcQNan, APFloat::getQNaN(Format).bitcastToAPInt()},
      {fcNone, Sign}};
  Value *Magnitude = B.CreateAnd(Bits, ~Sign), *Result = B.getFalse();
  for (const auto *Run = Runs; Run->first != fcNone; ++Run) {
    FPClassTest Part = Wanted & Run->first;
    if (!Part)
      continue;
    APInt Start = Part != Run->first && (Part & fcNegative) ? Run->second | Sign
                                                            : Run->second;
    Value *Offset =
        B.CreateSub(Part == Run->first ? Magnitude : Bits, B.getInt(Start));
    Result = B.CreateOr(
        B.CreateICmpULT(Offset, B.getInt(Run[1].second - Run->second)), Result);
  }
  return Result;
}

/// NaN wins, and -0 is less than +0. The instruction for it needs sm_80.
Value *ieeeExtreme(IRBuilderBase &B, Value *X, Value *Y, bool Least) {
  Type *T = X->getType(), *Integer = B.getIntNTy(T->getScalarSizeInBits());
  Value *Tie = B.CreateBitCast(
      B.CreateBinOp(Least ? Instruction::Or : Instruction::And,
                    B.CreateBitCast(X, Integer), B.CreateBitCast(Y, Integer)),
      T);
  Value *Chosen = B.CreateSelect(
      Least ? B.CreateFCmpOLT(X, Y) : B.CreateFCmpOGT(X, Y), X, Y);
  return B.CreateSelect(B.CreateFCmpUNO(X, Y), ConstantFP::getQNaN(T),
                        B.CreateSelect(B.CreateFCmpOEQ(X, Y), Tie, Chosen));
}

Value *convertSaturating(IRBuilderBase &B, Value *X, Type *T, bool Signed) {
  if (X->getType()->is16bitFPTy())
    X = B.CreateFPExt(X, B.getFloatTy());
  unsigned Bits = T->getIntegerBitWidth();
  APFloat Beyond =
      scalbn(APFloat::getOne(X->getType()->getFltSemantics()),
             static_cast<int>(Bits - Signed), APFloat::rmNearestTiesToEven);
  Value *Result = B.CreateSelect(
      B.CreateFCmpOGT(
          X, ConstantFP::get(X->getType(),
                             Signed ? -Beyond
                                    : APFloat::getZero(Beyond.getSemantics()))),
      Signed ? B.CreateFPToSI(X, T) : B.CreateFPToUI(X, T),
      B.getInt(Signed ? APInt::getSignedMinValue(Bits) : APInt::getZero(Bits)));
  Result =
      B.CreateSelect(B.CreateFCmpOGE(X, ConstantFP::get(X->getType(), Beyond)),
                     B.getInt(Signed ? APInt::getSignedMaxValue(Bits)
                                     : APInt::getMaxValue(Bits)),
                     Result);
  return B.CreateSelect(B.CreateFCmpUNO(X, X), Constant::getNullValue(T),
                        Result);
}

Value *reduce(IRBuilderBase &B, IntrinsicInst &I) {
  Intrinsic::ID ID = I.getIntrinsicID();
  Value *Vector = I.getArgOperand(I.arg_size() - 1),
        *Result = I.arg_size() > 1 ? I.getArgOperand(0) : nullptr;
  unsigned Opcode = getArithmeticReductionInstruction(ID);
  for (unsigned Lane = 0;
       Lane < cast<FixedVectorType>(Vector->getType())->getNumElements();
       ++Lane) {
    Value *Next = B.CreateExtractElement(Vector, Lane);
    if (!Result)
      Result = Next;
    else if (Instruction::isBinaryOp(Opcode))
      Result = B.CreateBinOp(static_cast<Instruction::BinaryOps>(Opcode),
                             Result, Next);
    else
      Result = B.CreateBinaryIntrinsic(getMinMaxReductionIntrinsicOp(ID),
                                       Result, Next);
  }
  return Result;
}

Value *lowerIntrinsic(IRBuilderBase &B, IntrinsicInst &I) {
  Intrinsic::ID ID = I.getIntrinsicID();
  Type *T = I.getType();
  if (is_contained(Hints, ID))
    return T->isVoidTy() ? B.getTrue() : Constant::getNullValue(T);
  if (Intrinsic::isTargetIntrinsic(ID) || I.arg_empty())
    return nullptr;
  Value *X = I.getArgOperand(0),
        *Y = I.arg_size() > 1 ? I.getArgOperand(1) : nullptr;
  if (is_contained(Identities, ID))
    return X;
  if (isa<FixedVectorType>(X->getType())) {
    if (I.getCalledFunction()->getName().starts_with("llvm.vector.reduce."))
      return reduce(B, I);
    bool Packed = X->getType()->getScalarType()->is16bitFPTy() &&
                  (ID == Intrinsic::fma || ID == Intrinsic::fmuladd);
    return isTriviallyScalarizable(ID, nullptr) && !Packed ? scalarize(B, I)
                                                           : nullptr;
  }

  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I))
    return B.CreateSelect(B.CreateICmp(Extreme->getPredicate(), X, Y), X, Y);
  if (auto *Saturating = dyn_cast<SaturatingInst>(&I))
    return saturate(B, *Saturating);
  if (auto *Order = dyn_cast<CmpIntrinsic>(&I))
    return B.CreateSub(
        B.CreateZExt(B.CreateICmp(Order->getGTPredicate(), X, Y), T),
        B.CreateZExt(B.CreateICmp(Order->getLTPredicate(), X, Y), T));
  switch (ID) {
  case Intrinsic::abs:
    return B.CreateSelect(B.CreateIsNeg(X), B.CreateNeg(X), X);
  case Intrinsic::fshl:
  case Intrinsic::fshr:
    return funnelShift(B, I);
  case Intrinsic::is_fpclass:
    return classify(
        B, X, static_cast<FPClassTest>(cast<ConstantInt>(Y)->getZExtValue()));
  case Intrinsic::minimum:
  case Intrinsic::maximum:
    return ieeeExtreme(B, X, Y, ID == Intrinsic::minimum);
  case Intrinsic::fptosi_sat:
  case Intrinsic::fptoui_sat:
    return convertSaturating(B, X, T, ID == Intrinsic::fptosi_sat);
  case Intrinsic::ptrmask:
    return B.CreatePtrAdd(
        X, B.CreateNeg(
               B.CreateAnd(B.CreatePtrToInt(X, Y->getType()), B.CreateNot(Y))));
  case Intrinsic::is_constant:
    return B.getInt1(isa<ConstantData>(X));
  case Intrinsic::objectsize:
    return cast<ConstantInt>(Y)->isOne() ? Constant::getNullValue(T)
                                         : Constant::getAllOnesValue(T);
  default:
    return nullptr;
  }
}

Value *freeze(IRBuilderBase &B, Value *V) {
  if (isa<UndefValue>(V))
    return Constant::getNullValue(V->getType());
  return isGuaranteedNotToBeUndefOrPoison(V) ? V : opaqueCopy(B, V);
}

/// libNVVM aligns each byval parameter to at least 4 bytes, except in the
/// prototype of an indirect call. ptxas refuses the difference.
void alignByValArguments(IRBuilderBase &B, CallInst &Call) {
  constexpr Align Least = Align::Constant<4>();
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index) {
    Type *T = Call.getParamByValType(Index);
    if (!T || Call.getParamAlign(Index).value_or(
                  Call.getDataLayout().getABITypeAlign(T)) >= Least)
      continue;
    BasicBlock &Entry = Call.getFunction()->getEntryBlock();
    AllocaInst *Copy = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(T);
    Copy->setAlignment(std::max(Copy->getAlign(), Least));
    B.CreateMemCpy(Copy, Least, Call.getArgOperand(Index), Align(1),
                   Call.getDataLayout().getTypeAllocSize(T));
    Call.setArgOperand(Index, Copy);
    Call.addParamAttr(Index,
                      Attribute::getWithAlignment(B.getContext(), Least));
  }
}

} // namespace

static void lowerEach(Lowering &L) {
  L.rewrite([](IRBuilderBase &Builder, Instruction &I) -> Value * {
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !Call->getCalledFunction() && !Call->isInlineAsm())
      alignByValArguments(Builder, *Call);
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      return lowerIntrinsic(Builder, *Call);
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->getAddressSpace())
      return Builder.CreateAddrSpaceCast(
          Builder.Insert(new AllocaInst(Slot->getAllocatedType(), 0,
                                        Slot->getArraySize(),
                                        Slot->getAlign())),
          I.getType());
    if (isa<FreezeInst>(I))
      return freeze(Builder, I.getOperand(0));
    bool OnlyScalar = I.getOpcode() == Instruction::FRem ||
                      isa<GetElementPtrInst, AddrSpaceCastInst>(I);
    return OnlyScalar && isa<FixedVectorType>(I.getType())
               ? scalarize(Builder, I)
               : nullptr;
  });
}

void nvvm::lowerOperations(Lowering &L) {
  lowerEach(L);
  if (lowerWideIntegers(L))
    lowerEach(L);
}
