//===- FinalizeTranslationUnit.h - The work after parsing -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_FINALIZETRANSLATIONUNIT_H
#define FERRY_PLUGIN_FINALIZETRANSLATIONUNIT_H

#include "clang-plugin/annotate/Annotator.h"
#include "clang-plugin/overlays/OverlayTable.h"

namespace clang {
class CodeGenOptions;
} // namespace clang

namespace ferry {

/// What code generation has dealt with, and so cannot be changed any more.
struct AlreadyGenerated {
  llvm::DenseSet<const clang::Decl *> Functions, VTables;
};

struct PendingDecls {
  /// What code generation has passed over, and must be shown again.
  llvm::SetVector<clang::FunctionDecl *> DeclsToEmit;
  /// All that the roots may come to need.
  std::vector<clang::Decl *> Reached;
  /// What must be generated though no code may name it.
  llvm::SmallVector<clang::ValueDecl *> Needed;
};

/// Makes device code of all that \p Roots may call, with its overlays.
PendingDecls finalizeDevice(clang::Sema &S,
                            const clang::CodeGenOptions &CodeGen,
                            llvm::ArrayRef<clang::Decl *> Roots,
                            OverlayTable &Overlays,
                            const AlreadyGenerated &Done, TypeDescriber &Types,
                            Findings &Found);

/// Finds the variables and the containers that the manifests in \p Found name.
PendingDecls finalizeHost(clang::Sema &S, TypeDescriber &Types,
                          Findings &Found);

} // namespace ferry

#endif // FERRY_PLUGIN_FINALIZETRANSLATIONUNIT_H
