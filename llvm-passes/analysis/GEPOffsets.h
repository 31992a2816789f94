//===- GEPOffsets.h - Indices as byte offsets -------------------*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_GEPOFFSETS_H
#define FERRY_PASSES_ANALYSIS_GEPOFFSETS_H

#include "llvm-passes/analysis/StridedInterval.h"
#include "llvm/IR/Operator.h"

namespace ferry {

/// How far \p GEP may move its pointer. An index into an array type is taken to
/// stay inside the array.
StridedInterval stepOf(const llvm::GEPOperator &GEP,
                       const llvm::DataLayout &Layout);
int64_t offsetInAggregate(llvm::Type *Aggregate,
                          llvm::ArrayRef<unsigned> Indices,
                          const llvm::DataLayout &Layout);

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_GEPOFFSETS_H
