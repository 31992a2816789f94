//===- Bits.cpp - Types that do not fill their bytes ----------------------===//
//
// libNVVM loads an i1 into a register that is no predicate. It also gives each
// element of a vector a whole register's bytes in memory, where LLVM packs the
// bits. So such values are loaded, stored and cast as plain integers:
//
//   %mask = load <4 x i1>, ptr %p
//   %byte = load i8, ptr %p        ; and each element is shifted out of it
//
// It also takes each member of an aggregate for aligned. So one that is packed
// or underaligned is accessed member by member.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

bool nvvm::isPackedVector(Type *T) {
  const unsigned Bits = T->getScalarSizeInBits();
  return isa<FixedVectorType>(T) && T->isIntOrIntVectorTy() &&
         (Bits < 8 || Bits > 64 || !isPowerOf2_32(Bits));
}

static bool holdsBits(Type *T) {
  return T->isIntegerTy(1) || isPackedVector(T) ||
         (T->isAggregateType() && any_of(T->subtypes(), holdsBits));
}

static bool holdsPackedStruct(Type *T) {
  return (T->isStructTy() && cast<StructType>(T)->isPacked()) ||
         any_of(T->subtypes(), holdsPackedStruct);
}

/// A bitcast, which also adds or drops high bits.
static Value *repack(IRBuilderBase &B, Value *V, Type *To) {
  return unpackLanes(
      B,
      B.CreateZExtOrTrunc(packLanes(B, V),
                          B.getIntNTy(To->getPrimitiveSizeInBits())),
      To);
}

/// For a varying index, libNVVM would put the vector in memory.
static Value *selectLane(IRBuilderBase &B, Instruction &I) {
  Value *Vector = I.getOperand(0),
        *Index = I.getOperand(I.getNumOperands() - 1);
  if (!isPackedVector(Vector->getType()) || isa<ConstantInt>(Index))
    return nullptr;
  Index = B.CreateZExtOrTrunc(Index, B.getInt64Ty());
  Value *Result = PoisonValue::get(I.getType());
  for (unsigned Lane = 0;
       Lane < cast<FixedVectorType>(Vector->getType())->getNumElements();
       ++Lane) {
    Value *IsChosen = B.CreateICmpEQ(Index, B.getInt64(Lane));
    Value *Own = B.CreateExtractElement(Vector, Lane);
    Result =
        isa<InsertElementInst>(I)
            ? B.CreateInsertElement(
                  Result, B.CreateSelect(IsChosen, I.getOperand(1), Own), Lane)
        : Lane ? B.CreateSelect(IsChosen, Own, Result)
               : Own;
  }
  return Result;
}

void nvvm::lowerBits(Lowering &L) {
  L.rewrite([](IRBuilderBase &B, Instruction &I) -> Value * {
    if (isa<BitCastInst>(I) && (isPackedVector(I.getType()) ||
                                isPackedVector(I.getOperand(0)->getType())))
      return repack(B, I.getOperand(0), I.getType());
    if (isa<ExtractElementInst, InsertElementInst>(I))
      return selectLane(B, I);
    if (!isa<LoadInst, StoreInst>(I))
      return nullptr;
    Type *T = getLoadStoreType(&I);
    if (T->isAggregateType() && !T->isScalableTy() &&
        (holdsBits(T) || holdsPackedStruct(T) ||
         getLoadStoreAlignment(&I) < I.getDataLayout().getABITypeAlign(T)))
      return accessByMembers(B, I);
    if (!holdsBits(T))
      return nullptr;
    return accessAs(B, I,
                    B.getIntNTy(I.getDataLayout().getTypeStoreSizeInBits(T)),
                    [&](Value *V, Type *To) { return repack(B, V, To); });
  });
}
