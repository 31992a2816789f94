//===- GEPOffsets.cpp - Indices as byte offsets ---------------------------===//

#include "llvm-passes/analysis/GEPOffsets.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace ferry;
using namespace llvm;

StridedInterval ferry::stepOf(const GEPOperator &GEP,
                              const DataLayout &Layout) {
  StridedInterval Step;
  Type *Outer = nullptr;
  for (auto I = gep_type_begin(GEP), E = gep_type_end(GEP); I != E; ++I) {
    const auto *Index = dyn_cast<ConstantInt>(I.getOperand());
    if (StructType *Struct = I.getStructTypeOrNull()) {
      Step = Step + StridedInterval::exactly(static_cast<int64_t>(
                        Layout.getStructLayout(Struct)->getElementOffset(
                            Index->getZExtValue())));
    } else {
      auto Stride = static_cast<int64_t>(I.getSequentialElementStride(Layout));
      auto *Array = dyn_cast_or_null<ArrayType>(Outer);
      // A trailing `T data[1]` is meant to be overrun.
      bool Bounded = Array && Array->getNumElements() > 1;
      int64_t Product = 0;
      if (Index && !MulOverflow(Index->getSExtValue(), Stride, Product))
        Step = Step + StridedInterval::exactly(Product);
      else if (Bounded)
        Step = Step + StridedInterval::steps(Stride, Array->getNumElements());
      else
        Step = Step + StridedInterval::multiplesOf(Stride);
    }
    Outer = I.getIndexedType();
  }
  return Step;
}

int64_t ferry::offsetInAggregate(Type *Aggregate, ArrayRef<unsigned> Indices,
                                 const DataLayout &Layout) {
  Type *Int = Type::getInt32Ty(Aggregate->getContext());
  SmallVector<Value *> Path = {ConstantInt::get(Int, 0)};
  for (unsigned Index : Indices)
    Path.push_back(ConstantInt::get(Int, Index));
  return Layout.getIndexedOffsetInType(Aggregate, Path);
}
