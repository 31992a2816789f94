//===- Candidates.h - The kernels that are worth analyzing ------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CANDIDATES_H
#define FERRY_PASSES_CAPTURE_CANDIDATES_H

#include "llvm-passes/capture/CapturedGlobals.h"

namespace ferry {

/// What the access analysis starts from.
struct Candidates {
  CapturedGlobals Captured;
  /// The kernels and the exports that may need a plan.
  std::vector<KernelNote> Functions;
};

/// Fills in \p Found, and makes every edit to \p M that precedes the analysis:
/// those of CapturedGlobals, RecursiveAttribute, and with -fgpu-rdc a clone of
/// each export for its direct callers. A new edit belongs here, so that
/// print<ferry-access> sees the same IR as ferry-globals. \returns false after
/// an error.
bool findCandidates(llvm::Module &M, Annotations &Notes, TypeLayouts &Types,
                    Candidates &Found);
/// The part that fills in Functions. It must be repeated if Captured grows.
void selectFunctions(llvm::Module &M, const Annotations &Notes,
                     TypeLayouts &Types, Candidates &Found);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_CANDIDATES_H
