//===- RelocatableCalls.h - Host data under -fgpu-rdc -----------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_RELOCATABLECALLS_H
#define FERRY_PASSES_CAPTURE_RELOCATABLECALLS_H

#include "runtime/format/Manifest.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Function.h"

namespace ferry {

/// Whether, with -fgpu-rdc, code in another file can call \p F.
bool isExport(const llvm::Function &F);

/// Redirects the direct calls of each of \p Exports to an internal clone, which
/// can take the addresses as parameters.
void separateLocalCalls(llvm::ArrayRef<llvm::Function *> Exports);

/// The exports that \p F may call, in itself or through this file's functions.
std::vector<std::string> findExportCalls(const llvm::Function &F);

using ExportPlans = llvm::MapVector<llvm::Function *, format::Kernel>;

/// Fills in Manifest::Exports from \p Plans, which get their keys, and from the
/// functions of \p M that only pass calls on.
void describeExports(llvm::Module &M, ExportPlans &Plans,
                     format::Manifest &Manifest);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_RELOCATABLECALLS_H
