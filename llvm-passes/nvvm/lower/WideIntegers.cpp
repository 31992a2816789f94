//===- WideIntegers.cpp - Dividing and converting over 64 bits ------------===//
//
// Beyond 64 bits, libNVVM divides and converts only a scalar i128, and crashes
// on the rest. So a narrower integer is extended to that, and a wider division
// becomes a loop. NVPTXFallback.cpp has the wider conversions.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/nvvm/lower/InlinePTX.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

static bool isSigned(const Instruction &I) {
  return is_contained<unsigned>({Instruction::SDiv, Instruction::SRem,
                                 Instruction::SIToFP, Instruction::FPToSI},
                                I.getOpcode());
}

static Value *doIn128Bits(IRBuilderBase &B, Instruction &I) {
  // libNVVM would narrow the operation again if it saw the extension.
  auto Widen = [&](unsigned Operand) {
    return opaqueCopy(B, B.CreateIntCast(I.getOperand(Operand), B.getInt128Ty(),
                                         isSigned(I)));
  };
  if (I.isIntDivRem()) {
    Value *Dividend = Widen(0);
    return B.CreateTrunc(B.CreateNAryOp(I.getOpcode(), {Dividend, Widen(1)}),
                         I.getType());
  }
  const Instruction::CastOps Cast = cast<CastInst>(I).getOpcode();
  if (I.getType()->isFloatingPointTy())
    return B.CreateCast(Cast, Widen(0), I.getType());
  return B.CreateTrunc(B.CreateCast(Cast, I.getOperand(0), B.getInt128Ty()),
                       I.getType());
}

bool nvvm::lowerWideIntegers(Lowering &L) {
  SmallVector<BinaryOperator *> Loops;
  L.rewrite([&](IRBuilderBase &Builder, Instruction &I) -> Value * {
    const bool FromInteger = isa<SIToFPInst, UIToFPInst>(I);
    if (!I.isIntDivRem() && !FromInteger && !isa<FPToSIInst, FPToUIInst>(I))
      return nullptr;
    const unsigned Bits =
        (FromInteger ? I.getOperand(0) : &I)->getType()->getScalarSizeInBits();
    if (Bits <= 64)
      return nullptr;
    if (isa<FixedVectorType>(I.getType()))
      return scalarize(Builder, I);
    if (Bits > 128 && I.isIntDivRem())
      Loops.push_back(cast<BinaryOperator>(&I));
    return Bits < 128 ? doIn128Bits(Builder, I) : nullptr;
  });
  for (BinaryOperator *I : Loops)
    (is_contained({Instruction::UDiv, Instruction::SDiv}, I->getOpcode())
         ? expandDivision
         : expandRemainder)(I);
  return !Loops.empty();
}
