//===- ByteVectors.cpp - Vectors of bytes and of bits ---------------------===//
//
// When libNVVM extracts a byte from an integer that was cast to a vector, it
// leaves the next byte in the register but assumes that it is zero, so that
// comparisons go wrong. Such vectors are therefore packed and unpacked with
// shifts, also at loads and stores, which its optimizer would turn into casts:
//
//   %v = bitcast i16 %x to <2 x i8>
//   %v = <trunc %x, trunc (lshr %x, 8)>
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace ferry;
using namespace llvm;

static bool isByteVector(const Type *T) {
  return isa<FixedVectorType>(T) && T->isIntOrIntVectorTy() &&
         T->getScalarSizeInBits() < 16;
}

static Type *integerFor(Type *T) {
  return Type::getIntNTy(T->getContext(), T->getPrimitiveSizeInBits());
}

Value *nvvm::packLanes(IRBuilderBase &B, Value *V) {
  Type *T = V->getType(), *Integer = integerFor(T);
  if (!isByteVector(T) && !isPackedVector(T))
    return B.CreateBitCast(V, Integer);
  Value *Bits = Constant::getNullValue(Integer);
  // A lane that is poison must not spoil the others.
  for (uint64_t Lane = 0; Lane < cast<FixedVectorType>(T)->getNumElements();
       ++Lane)
    if (Value *Known = findScalarElement(V, Lane);
        !isa_and_present<UndefValue>(Known))
      Bits = B.CreateOr(
          Bits,
          B.CreateShl(B.CreateZExt(B.CreateExtractElement(V, Lane), Integer),
                      Lane * T->getScalarSizeInBits()));
  return Bits;
}

Value *nvvm::unpackLanes(IRBuilderBase &B, Value *Bits, Type *T) {
  assert(Bits->getType() == integerFor(T) && "the sizes differ");
  if (!isByteVector(T) && !isPackedVector(T))
    return B.CreateBitCast(Bits, T);
  Value *Vector = PoisonValue::get(T);
  for (uint64_t Lane = 0; Lane < cast<FixedVectorType>(T)->getNumElements();
       ++Lane)
    Vector = B.CreateInsertElement(
        Vector,
        B.CreateTrunc(B.CreateLShr(Bits, Lane * T->getScalarSizeInBits()),
                      T->getScalarType()),
        Lane);
  return Vector;
}

void nvvm::lowerByteVectors(Lowering &L) {
  L.rewrite([](IRBuilderBase &B, Instruction &I) -> Value * {
    if (auto *Load = dyn_cast<LoadInst>(&I); Load && isByteVector(I.getType()))
      return unpackLanes(B,
                         B.CreateAlignedLoad(
                             integerFor(I.getType()), Load->getPointerOperand(),
                             Load->getAlign(), Load->isVolatile()),
                         I.getType());
    if (!isa<StoreInst, BitCastInst>(I))
      return nullptr;
    Value *Given = I.getOperand(0);
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return isByteVector(Given->getType())
                 ? B.CreateAlignedStore(packLanes(B, Given),
                                        Store->getPointerOperand(),
                                        Store->getAlign(), Store->isVolatile())
                 : nullptr;
    return isByteVector(Given->getType()) || isByteVector(I.getType())
               ? unpackLanes(B, packLanes(B, Given), I.getType())
               : nullptr;
  });
}
