//===- CapturePlanner.h - How a kernel's data travels -----------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CAPTUREPLANNER_H
#define FERRY_PASSES_CAPTURE_CAPTUREPLANNER_H

#include "llvm-passes/analysis/AccessAnalysis.h"

namespace ferry {

struct CapturePlan {
  /// Root::Variable is left for the caller, who numbers the variables.
  format::Kernel Kernel;
  /// Parallel to Kernel.Roots.
  llvm::SmallVector<const GlobalNote *> Variables;

  /// Whether the host side must hear of this kernel.
  bool NeedsManifestEntry = false;
  /// Whether the kernel may write a copy.
  bool WritesBack = false;
  /// Of the parameter with the small data.
  uint64_t DataAlignment = 16;
  /// The nodes in the frame that threads may read at different places.
  llvm::DenseSet<uint32_t> IndexedNodes;
};

/// Chooses a route for each thing that the kernel reaches, and lays out the
/// frame. \p Calls are the exports that it may call. An export is planned so
/// too, with a frame of pointers. \returns nothing after an error.
std::optional<CapturePlan> planCapture(const KernelNote &Kernel,
                                       KernelAccessInfo &Accesses,
                                       TypeLayouts &Types,
                                       const GlobalNotes &Globals,
                                       std::vector<std::string> Calls);

/// Tells -Rpass=ferry about \p Plan.
void emitPlanRemarks(const CapturePlan &Plan, const llvm::Function &Kernel,
                     const TypeLayouts &Types);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_CAPTUREPLANNER_H
