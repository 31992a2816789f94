//===- AccessPrinter.h - Show what the analysis concluded -------*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_ACCESSPRINTER_H
#define FERRY_PASSES_ANALYSIS_ACCESSPRINTER_H

#include "llvm-passes/analysis/AccessAnalysis.h"

namespace ferry {

/// Prints the objects, the points-to sets and the limits hit. Values appear by
/// their names, so \p Accesses should come from code in which all have one.
void printAccesses(llvm::raw_ostream &Out, const KernelAccessInfo &Accesses,
                   const TypeLayouts &Types);

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_ACCESSPRINTER_H
