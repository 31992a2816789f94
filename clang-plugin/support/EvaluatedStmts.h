//===- EvaluatedStmts.h - Walk what a function executes ---------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_EVALUATEDSTMTS_H
#define FERRY_PLUGIN_SUPPORT_EVALUATEDSTMTS_H

#include "clang/AST/Decl.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace ferry {

/// May replace the statement, and returns whether to go into it.
using CodeVisitor = llvm::function_ref<bool(clang::Stmt *&)>;

/// Visits, in source order and parents first, the statements that code is
/// generated for, implicit ones too. It passes over unevaluated operands,
/// numbers that the language requires to be constant, the bodies of lambdas,
/// and what only handles or builds an exception.
void forEachEvaluatedStmt(clang::Stmt *Root, CodeVisitor Visit);
/// The same for a function's member initializers and body.
void forEachEvaluatedStmt(clang::FunctionDecl &Definition, CodeVisitor Visit);

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_EVALUATEDSTMTS_H
