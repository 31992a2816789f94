//===- Temporaries.h - Temporaries with static storage ----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_TEMPORARIES_H
#define FERRY_PLUGIN_ANNOTATE_TEMPORARIES_H

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SetVector.h"

namespace ferry {

using Temporary = clang::MaterializeTemporaryExpr;

/// The variable that extends the life of \p Object.
inline const clang::VarDecl &variableOf(const Temporary &Object) {
  return *llvm::cast<clang::VarDecl>(Object.getExtendingDecl());
}

/// The type of the whole object, of which a reference may be bound to a part.
clang::QualType typeOf(const Temporary &Object);

/// Returns the temporaries whose life \p Variable extends.
llvm::SmallVector<const Temporary *> temporariesOf(clang::VarDecl &Variable);

/// Adds to \p Found the temporaries whose address Clang may put into code that
/// names \p Variables.
void findFoldedTemporaries(llvm::ArrayRef<clang::VarDecl *> Variables,
                           llvm::SetVector<const Temporary *> &Found);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_TEMPORARIES_H
