//===- EdgeCases.cpp - Do what a GPU does where IR is undefined -----------===//
//
// The host would trap on a division by zero, and give other results than PTX
// for a shift or a conversion that is out of range. Kernels do compute such
// values, if only in lanes that then discard them.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Retarget.h"

#include "llvm/IR/InstIterator.h"

using namespace ferry::sim;
using namespace llvm;

/// A GPU sets every bit of the result for a divisor of zero.
static Value *divide(IRBuilderBase &Builder, Instruction &I) {
  Value *Dividend = I.getOperand(0), *Divisor = I.getOperand(1);
  Type *T = I.getType();
  Value *ByZero = Builder.CreateIsNull(Divisor), *Traps = ByZero;
  if (I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem)
    Traps = Builder.CreateOr(
        Traps,
        Builder.CreateAnd(
            Builder.CreateICmpEQ(Divisor, Constant::getAllOnesValue(T)),
            Builder.CreateICmpEQ(
                Dividend, ConstantInt::get(T, APInt::getSignedMinValue(
                                                  T->getScalarSizeInBits())))));
  return Builder.CreateSelect(
      ByZero, Constant::getAllOnesValue(T),
      Builder.CreateBinOp(
          cast<BinaryOperator>(I).getOpcode(), Dividend,
          Builder.CreateSelect(Traps, ConstantInt::get(T, 1), Divisor)));
}

/// PTX clamps the amount to the width.
static Value *shift(IRBuilderBase &Builder, Instruction &I) {
  Type *T = I.getType();
  Value *Amount = I.getOperand(1);
  Value *Most = ConstantInt::get(T, T->getScalarSizeInBits() - 1);
  Value *Shifted = Builder.CreateBinOp(
      cast<BinaryOperator>(I).getOpcode(), I.getOperand(0),
      Builder.CreateBinaryIntrinsic(Intrinsic::umin, Amount, Most));
  return I.isArithmeticShift()
             ? Shifted
             : Builder.CreateSelect(Builder.CreateICmpUGT(Amount, Most),
                                    Constant::getNullValue(T), Shifted);
}

/// PTX saturates, to no fewer than 16 bits. A NaN becomes 0, or only the top
/// bit if either type has 64.
static Value *convert(IRBuilderBase &Builder, Instruction &I) {
  Value *From = I.getOperand(0);
  const unsigned Bits = std::max(I.getType()->getScalarSizeInBits(), 16U);
  Type *Wide = I.getType()->getWithNewBitWidth(Bits);
  Value *Result = Builder.CreateIntrinsic(
      Wide, isa<FPToSIInst>(I) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
      From);
  if (Bits == 64 || From->getType()->getScalarSizeInBits() == 64)
    Result = Builder.CreateSelect(
        Builder.CreateFCmpUNO(From, From),
        ConstantInt::get(Wide, APInt::getSignMask(Bits)), Result);
  return Builder.CreateTrunc(Result, I.getType());
}

void ferry::sim::defineEdgeCases(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    IRBuilder<> Builder(&I);
    Value *Defined = nullptr;
    if (isa<FPToSIInst, FPToUIInst>(I))
      Defined = convert(Builder, I);
    else if (I.isIntDivRem() && !isa<Constant>(I.getOperand(1)))
      Defined = divide(Builder, I);
    else if (I.isShift() && !isa<Constant>(I.getOperand(1)))
      Defined = shift(Builder, I);
    if (Defined) {
      I.replaceAllUsesWith(Defined);
      I.eraseFromParent();
    }
  }
}
