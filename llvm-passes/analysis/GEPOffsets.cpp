//===- GEPOffsets.cpp - Indices as byte offsets ---------------------------===//

#include "llvm-passes/analysis/GEPOffsets.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace ferry;
using namespace llvm;

/// Whether \p Array may be a `T data[1]` or `T data[]` after a header, which is
/// meant to be overrun.
static bool mayBeFlexible(const ArrayType &Array, const GEPOperator &GEP) {
  if (Array.getNumElements() != 1)
    return !Array.getNumElements();
  const auto *Member = dyn_cast<GEPOperator>(GEP.getPointerOperand());
  if (!Member || Member->getNumIndices() != 2 ||
      Member->getResultElementType() != &Array)
    return true;
  const auto *Holder = dyn_cast<StructType>(Member->getSourceElementType());
  if (!Holder)
    return false;
  // Padding after the last member is an array of bytes.
  uint64_t Index = cast<ConstantInt>(Member->getOperand(2))->getZExtValue();
  return Index && all_of(Holder->elements().drop_front(Index + 1), [](Type *T) {
           return T->isArrayTy() && T->getArrayElementType()->isIntegerTy(8);
         });
}

static PointsTo applyGEP(PointsTo T, const GEPOperator &GEP,
                         const DataLayout &Layout) {
  Type *Outer = nullptr;
  for (auto I = gep_type_begin(GEP), E = gep_type_end(GEP); I != E;
       Outer = I.getIndexedType(), ++I) {
    const auto *Index = dyn_cast<ConstantInt>(I.getOperand());
    if (StructType *Struct = I.getStructTypeOrNull()) {
      const StructLayout &Members = *Layout.getStructLayout(Struct);
      // In a GEP over a vector of pointers, the index is a splat.
      uint64_t Member =
          cast<Constant>(I.getOperand())->getUniqueInteger().getZExtValue();
      T = T.toObjectOf(int64_t(Members.getSizeInBytes())) +
          StridedInterval::exactly(int64_t(Members.getElementOffset(Member)));
      continue;
    }
    auto Stride = static_cast<int64_t>(I.getSequentialElementStride(Layout));
    // Constant folding makes up indices, so those of a constant prove nothing.
    if (const auto *Array = dyn_cast_or_null<ArrayType>(Outer);
        Array && Stride && isa<Instruction>(GEP) && !mayBeFlexible(*Array, GEP))
      T = T.inArray(int64_t(Layout.getTypeAllocSize(Outer)), Stride);
    int64_t Product = 0;
    T = T + (Index && Index->getBitWidth() <= 64 &&
                     !MulOverflow(Index->getSExtValue(), Stride, Product)
                 ? StridedInterval::exactly(Product)
                 : StridedInterval::multiplesOf(Stride));
  }
  return T;
}

PointsToSet ferry::applyGEP(PointsToSet Base, const GEPOperator &GEP,
                            const DataLayout &Layout) {
  for (PointsTo &T : Base)
    T = ::applyGEP(T, GEP, Layout);
  return Base;
}

int64_t ferry::offsetInAggregate(Type *Aggregate, ArrayRef<unsigned> Indices,
                                 const DataLayout &Layout) {
  Type *Int = Type::getInt32Ty(Aggregate->getContext());
  SmallVector<Value *> Path = {ConstantInt::get(Int, 0)};
  for (unsigned Index : Indices)
    Path.push_back(ConstantInt::get(Int, Index));
  return Layout.getIndexedOffsetInType(Aggregate, Path);
}
