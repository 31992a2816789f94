//===- LongDouble.h - Where a long double would lose bits -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_INFERENCE_LONGDOUBLE_H
#define FERRY_PLUGIN_INFERENCE_LONGDOUBLE_H

#include "clang/AST/Expr.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace ferry {

class LongDoubleCheck {
public:
  /// Says for each expression what is wrong with it.
  using Problems = llvm::DenseMap<const clang::Expr *, const char *>;

  /// Records the rounded values that \p Caller passes to other functions. It is
  /// device code by itself, and so is not checked.
  void noteArguments(clang::FunctionDecl &Caller);

  /// Finds the expressions of an ordinary function that would have another
  /// value on the device than on the host.
  Problems check(clang::FunctionDecl &Definition);

private:
  bool isRounded(const clang::Expr &E, const clang::ASTContext &Context);
  bool hasRoundedPart(const clang::Expr *E, const clang::ASTContext &Context);
  bool isOnlyReadAsDouble(const clang::VarDecl &Variable);
  llvm::SmallVector<const clang::Expr *>
  findHarmlessOperands(const clang::Stmt &S, bool IsHarmless);

  llvm::DenseSet<const clang::VarDecl *> RoundedParameters;
  llvm::DenseMap<const clang::VarDecl *, bool> RoundedConstants, ReadAsDouble;
};

} // namespace ferry

#endif // FERRY_PLUGIN_INFERENCE_LONGDOUBLE_H
