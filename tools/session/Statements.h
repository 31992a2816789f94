//===- Statements.h - Statements outside any function -----------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_STATEMENTS_H
#define FERRY_TOOLS_SESSION_STATEMENTS_H

#include "clang/Parse/Parser.h"

namespace ferry::repl {

/// Whether the item that \p P is at is a statement, and no declaration.
bool isAtStatement(clang::Parser &P);

/// Starts the name of each function that wraps a statement.
constexpr llvm::StringLiteral WrapperPrefix = "ferry_cell_";

struct WrappedStatement {
  /// A host function with the statement for its body.
  clang::FunctionDecl *Function;
  /// A variable whose initializer calls that, in turn with those around it.
  clang::VarDecl *Runner;
};

/// An expression that ends the input without a `;` is printed. With \p
/// Repeated, the rest of the input is wrapped, and the values of its
/// expressions are computed but not printed.
WrappedStatement wrapStatement(clang::Parser &P, llvm::StringRef Name,
                               bool Repeated);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_STATEMENTS_H
