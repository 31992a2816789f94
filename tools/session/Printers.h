//===- Printers.h - Calls of the functions that print values ----*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_PRINTERS_H
#define FERRY_TOOLS_SESSION_PRINTERS_H

#include "clang/Sema/Sema.h"

namespace ferry::repl {

/// A call of the global function \p Name of <ferry/cell.h>.
clang::ExprResult callHelper(clang::Sema &S, llvm::StringRef Name,
                             clang::MultiExprArg Arguments,
                             clang::SourceLocation At);
/// A string literal.
clang::Expr *makeText(clang::Sema &S, llvm::StringRef Text,
                      clang::SourceLocation At);

/// If \p F is an instance of ferry_print_parts(), gives it a body that names
/// the members or enumerators of its type, which C++ itself cannot list.
void definePrinter(clang::Sema &S, clang::FunctionDecl &F);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_PRINTERS_H
