//===- GEPOffsets.h - Indices as byte offsets -------------------*- C++ -*-===//
//
// GEPOperator::accumulateConstantOffset gives up at a variable index. The
// analysis needs a range there, and takes it from the type that is indexed:
//
//   getelementptr [8 x i32], ptr %p, i64 0, i64 %i    [0, 32] step 4
//   getelementptr i32, ptr %p, i64 %i                 any multiple of 4
//
// The first may point to the end of the array, but no access is there. The
// second stays in an array only if %p came from a GEP like the first.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_GEPOFFSETS_H
#define FERRY_PASSES_ANALYSIS_GEPOFFSETS_H

#include "llvm-passes/analysis/PointsTo.h"
#include "llvm/IR/Operator.h"

namespace ferry {

/// Where \p GEP may point, if its pointer operand points to \p Base.
PointsToSet applyGEP(PointsToSet Base, const llvm::GEPOperator &GEP,
                     const llvm::DataLayout &Layout);
/// The offset of the member that an extractvalue or insertvalue names.
int64_t offsetInAggregate(llvm::Type *Aggregate,
                          llvm::ArrayRef<unsigned> Indices,
                          const llvm::DataLayout &Layout);

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_GEPOFFSETS_H
