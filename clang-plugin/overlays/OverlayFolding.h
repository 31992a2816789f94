//===- OverlayFolding.h - Constant folding with overlays --------*- C++ -*-===//

#ifndef FERRY_PLUGIN_OVERLAYS_OVERLAYFOLDING_H
#define FERRY_PLUGIN_OVERLAYS_OVERLAYFOLDING_H

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/overlays/OverlayTable.h"

namespace ferry {

/// At the end of the device side: points the calls in \p Graph at their
/// overlays, folds the calls that the overlays' modes allow, and undoes what
/// Clang has folded against them. \p Generated is what can no longer be
/// changed.
/// \returns the functions that it has synthesized, which CodeGen must be given.
llvm::SmallVector<clang::FunctionDecl *>
applyOverlays(clang::Sema &S, OverlayTable &Overlays, DeviceCallGraph &Graph,
              const llvm::DenseSet<const clang::Decl *> &Generated,
              bool Remarks);

/// Evaluates again the initializer of each variable in \p D that is not
/// constexpr, and drops Clang's cached value if the result differs or is no
/// longer a constant.
/// \returns whether any value was dropped.
bool undoFolds(clang::Decl &D);

} // namespace ferry

#endif // FERRY_PLUGIN_OVERLAYS_OVERLAYFOLDING_H
