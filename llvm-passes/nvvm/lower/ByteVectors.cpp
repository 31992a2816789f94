//===- ByteVectors.cpp - Vectors of bytes and of bits ---------------------===//
//
// When libNVVM takes a byte out of an integer that was cast to a vector, it
// leaves the next byte in the register and believes that it has not.
// Comparisons then go wrong. So such vectors are put together and taken apart
// with shifts, also at loads and stores, which its optimizer would turn into
// casts.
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

static Value *pack(IRBuilderBase &B, Value *V) {
  Type *T = V->getType(), *Integer = integerFor(T);
  if (!isByteVector(T))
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

static Value *unpack(IRBuilderBase &B, Value *Bits, Type *T) {
  if (!isByteVector(T))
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
      return unpack(B,
                    B.CreateAlignedLoad(integerFor(I.getType()),
                                        Load->getPointerOperand(),
                                        Load->getAlign(), Load->isVolatile()),
                    I.getType());
    if (!isa<StoreInst, BitCastInst>(I))
      return nullptr;
    Value *Given = I.getOperand(0);
    if (auto *Store = dyn_cast<StoreInst>(&I))
      return isByteVector(Given->getType())
                 ? B.CreateAlignedStore(pack(B, Given),
                                        Store->getPointerOperand(),
                                        Store->getAlign(), Store->isVolatile())
                 : nullptr;
    return isByteVector(Given->getType()) || isByteVector(I.getType())
               ? unpack(B, pack(B, Given), I.getType())
               : nullptr;
  });
}
