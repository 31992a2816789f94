//===- OffsetTables.h - Two addresses in place of thousands -----*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_OFFSETTABLES_H
#define FERRY_PASSES_CAPTURE_OFFSETTABLES_H

#include "llvm-passes/capture/AddressThreading.h"

namespace ferry {

/// For each kernel with very many variables, makes the functions that it calls
/// find those through a table. Instructions must use the variables directly.
/// Adds to \p Variables the two that stand for the frame and for the table.
void useOffsetTables(llvm::SmallVectorImpl<llvm::GlobalVariable *> &Variables,
                     llvm::MutableArrayRef<KernelEntry> Kernels);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_OFFSETTABLES_H
