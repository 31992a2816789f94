//===- FinalizeTranslationUnit.h - The work after parsing -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_FINALIZETRANSLATIONUNIT_H
#define FERRY_PLUGIN_FINALIZETRANSLATIONUNIT_H

#include "clang-plugin/annotate/Annotator.h"
#include "clang-plugin/overlays/OverlayTable.h"

namespace clang {
class CodeGenOptions;
} // namespace clang

namespace ferry {

/// The functions and vtables that CodeGen has emitted, which can no longer be
/// changed.
struct AlreadyGenerated {
  llvm::DenseSet<const clang::Decl *> Functions, VTables;
};

struct PendingDecls {
  /// The functions that CodeGen has skipped, and that must be handed to it
  /// again.
  llvm::SetVector<clang::FunctionDecl *> DeclsToEmit;
  /// Every declaration that is reachable from the roots.
  std::vector<clang::Decl *> Reached;
  /// The declarations that must be emitted even if no code refers to them.
  llvm::SmallVector<clang::ValueDecl *> Needed;
};

/// Makes each function that \p Roots may call device code, and applies its
/// overlay.
PendingDecls finalizeDevice(clang::Sema &S,
                            const clang::CodeGenOptions &CodeGen,
                            llvm::ArrayRef<clang::Decl *> Roots,
                            OverlayTable &Overlays,
                            const AlreadyGenerated &Done, TypeDescriber &Types,
                            Findings &Found);

/// Finds the variables, the classes and the containers that the manifests in
/// \p Found name, and describes these, the kernels among \p Roots, and the
/// variables in \p Marked.
PendingDecls finalizeHost(clang::Sema &S, llvm::ArrayRef<clang::Decl *> Roots,
                          llvm::ArrayRef<clang::VarDecl *> Marked,
                          TypeDescriber &Types, Findings &Found);

} // namespace ferry

#endif // FERRY_PLUGIN_FINALIZETRANSLATIONUNIT_H
