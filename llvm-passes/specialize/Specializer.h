//===- Specializer.h - Keep what variants are compiled from -----*- C++ -*-===//

#ifndef FERRY_PASSES_SPECIALIZE_SPECIALIZER_H
#define FERRY_PASSES_SPECIALIZE_SPECIALIZER_H

#include "llvm-passes/specialize/MarkedData.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace ferry {

/// A kernel after ferry-globals has rewritten it.
struct FinishedKernel {
  /// The carrier, or the kernel itself if it has none.
  llvm::Function *Code;
  const format::Kernel *Plan;
  /// Parallel to the plan's roots.
  llvm::ArrayRef<const GlobalNote *> Variables;
  /// The functions that it may call through a pointer.
  llvm::ArrayRef<llvm::Function *> Callees;
};

class Specializer {
public:
  Specializer(llvm::Module &M, const Annotations &Notes,
              format::Manifest &Manifest);

  /// If the kernel reads marked values, adds a Specialization for it. It has
  /// the index \p Number in the manifest.
  void add(const FinishedKernel &Kernel, uint32_t Number);
  /// Adds the kernel that gives the addresses which the variants share.
  void finish();

private:
  llvm::Module &M;
  const Annotations &Notes;
  format::Manifest &Manifest;
  MarkFinder Finder;
  bool HasMarks;
  llvm::SetVector<llvm::GlobalObject *> Symbols;
};

/// Whether -Rpass-analysis=ferry is on.
bool wantsSuggestions(llvm::LLVMContext &Context);
/// Tells that of the values which would be worth a mark.
void suggestMarks(const FinishedKernel &Kernel, const Annotations &Notes);

} // namespace ferry

#endif // FERRY_PASSES_SPECIALIZE_SPECIALIZER_H
