//===- ReachedCode.h - Warnings about what a new cell reaches ---*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_REACHEDCODE_H
#define FERRY_TOOLS_SESSION_REACHEDCODE_H

#include "tools/session/Frontend.h"

namespace ferry::repl {

/// Warns of each variable in \p Unset that the current cell may use. One that a
/// statement plainly assigns is taken out instead.
std::string warnOfUnset(Frontend &Host,
                        llvm::DenseSet<const clang::VarDecl *> &Unset);

/// A template is instantiated once for its arguments, so `std::sort` keeps the
/// `operator<` that it first met. This warns where the current cell reaches a
/// replaced function through a header's template.
std::string warnOfOldInstances(Frontend &Host);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_REACHEDCODE_H
