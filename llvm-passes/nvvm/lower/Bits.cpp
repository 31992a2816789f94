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

void nvvm::lowerBits(Lowering &L) {
  L.rewrite([](IRBuilderBase &B, Instruction &I) -> Value * {
    if (isa<BitCastInst>(I) && (isPackedVector(I.getType()) ||
                                isPackedVector(I.getOperand(0)->getType())))
      return repack(B, I.getOperand(0), I.getType());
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
