//===- MarkedVariables.h - The variables that are written back --*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_MARKEDVARIABLES_H
#define FERRY_PLUGIN_ANNOTATE_MARKEDVARIABLES_H

#include "clang/AST/Decl.h"

namespace ferry {

/// Records that the file uses [[ferry::writeback]].
void noteWriteBackUse(clang::ASTContext &Context);

/// Returns the host variables with static storage that the file defines or
/// uses, and that have [[ferry::writeback]] or a member with it.
llvm::SmallVector<clang::VarDecl *>
findMarkedVariables(clang::ASTContext &Context);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_MARKEDVARIABLES_H
