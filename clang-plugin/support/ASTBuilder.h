//===- ASTBuilder.h - Functions that are in no source -----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_ASTBUILDER_H
#define FERRY_PLUGIN_SUPPORT_ASTBUILDER_H

#include "clang/AST/Decl.h"

namespace ferry {

/// Declares a function that no lookup finds, and whose symbol is \p Symbol.
clang::FunctionDecl *declareFunction(clang::ASTContext &Context,
                                     llvm::StringRef Symbol,
                                     clang::QualType Type);

/// Completes a synthesized function: gives it parameters that match its type,
/// makes it __host__ __device__, and names it \p Symbol unless that is empty.
void completeSynthesizedFunction(clang::FunctionDecl &F,
                                 llvm::StringRef Symbol);

/// \p F as the callee of a CallExpr.
clang::Expr *calleeFor(clang::FunctionDecl &F, clang::SourceLocation At);

/// The function that keepAlive() defines.
constexpr const char *KeeperSymbol = "ferry.keep";

/// Defines a function that refers to \p Decls, so that code generation emits
/// them. The annotator deletes it again.
clang::FunctionDecl *keepAlive(clang::ASTContext &Context,
                               llvm::ArrayRef<clang::ValueDecl *> Decls);

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_ASTBUILDER_H
