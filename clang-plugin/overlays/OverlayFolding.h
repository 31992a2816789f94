//===- OverlayFolding.h - What may be worked out ahead of time --*- C++ -*-===//

#ifndef FERRY_PLUGIN_OVERLAYS_OVERLAYFOLDING_H
#define FERRY_PLUGIN_OVERLAYS_OVERLAYFOLDING_H

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/overlays/OverlayTable.h"

namespace ferry {

/// At the end of the device side: points the calls in \p Graph at their
/// overlays, folds the calls that the overlays' modes allow, and undoes what
/// Clang has folded against them. \p Generated is what can no longer be
/// changed.
/// \returns the functions that it has made up, for code generation to see.
llvm::SmallVector<clang::FunctionDecl *>
applyOverlays(clang::Sema &S, OverlayTable &Overlays, DeviceCallGraph &Graph,
              const llvm::DenseSet<const clang::Decl *> &Generated,
              bool Remarks);

/// Makes each variable in \p D that is not constexpr forget the value that
/// Clang has worked out for it, if working it out again now gives another or
/// none.
/// \returns whether there was one.
bool undoFolds(clang::Decl &D);

} // namespace ferry

#endif // FERRY_PLUGIN_OVERLAYS_OVERLAYFOLDING_H
