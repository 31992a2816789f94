//===- DeletedFunctions.h - The target of a deleted function ----*- C++ -*-===//

#ifndef FERRY_PLUGIN_SEMA_DELETEDFUNCTIONS_H
#define FERRY_PLUGIN_SEMA_DELETEDFUNCTIONS_H

#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/DenseSet.h"

namespace ferry {

/// Makes each deleted function a host function, if it would otherwise be
/// preferred to a host overload.
class DeletedFunctions {
public:
  /// Call it when \p Class is complete.
  static void demoteMembers(const clang::CXXRecordDecl &Class);

  /// Call it for each ASTMutationListener::AddedVisibleDecl.
  void added(const clang::DeclContext &In, const clang::Decl &D);

private:
  void demoteOverloadsOf(const clang::FunctionDecl &F);

  /// A function becomes visible before the parser has seen its `= delete`, so
  /// it is looked at when the next declaration does.
  const clang::FunctionDecl *Last = nullptr;
  /// The names of the deleted functions at namespace scope.
  llvm::DenseSet<clang::DeclarationName> Names;
};

} // namespace ferry

#endif // FERRY_PLUGIN_SEMA_DELETEDFUNCTIONS_H
