//===- CapturePlanner.h - Choose routes, lay out the frame ------*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_CAPTUREPLANNER_H
#define FERRY_PASSES_CAPTURE_CAPTUREPLANNER_H

#include "llvm-passes/analysis/AccessAnalysis.h"

namespace ferry {

/// A kernel's entry in the manifest, and what else is needed to rewrite it.
struct CapturePlan {
  /// Root::Variable is left for the caller, who numbers the variables.
  format::Kernel Kernel;
  /// Parallel to Kernel.Roots.
  llvm::SmallVector<const GlobalNote *> Variables;

  /// Whether the host compilation or the runtime has work to do for the kernel.
  bool NeedsManifestEntry = false;
  /// Whether the kernel needs the runtime for more than a check of its
  /// arguments.
  bool ReadsHostData = false;
  /// If not, the kernel is plain CUDA, and its launches are left alone.
  bool ChecksArguments = false;
  /// Whether the kernel may write a copy that comes back.
  bool WritesBack = false;
  /// The nodes whose copy the optimizer must not take for constant.
  llvm::DenseSet<uint32_t> VolatileNodes;
  /// The alignment of the frame's data parameter.
  uint64_t DataAlignment = 16;
  /// The nodes in the frame that threads may read at different offsets.
  llvm::DenseSet<uint32_t> IndexedNodes;
};

/// Chooses a route for each thing that the kernel reaches, and lays out the
/// frame. \p Calls are the exports that it may call. The kernel may itself be
/// an export, whose frame holds only pointers. \returns nothing after an error.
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
