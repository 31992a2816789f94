//===- Completion.h - Complete and inspect names ----------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_COMPLETION_H
#define FERRY_TOOLS_SESSION_COMPLETION_H

#include "clang/Sema/Sema.h"

namespace ferry::repl {

/// Knows global names, and those after `name::`, `name.` and `name->`.
std::vector<std::string> completeName(clang::Sema &S, llvm::StringRef Before,
                                      size_t &Length);

/// As session::inspect(). In the arguments of a call or a launch, a place with
/// no known name stands for the function.
std::string inspectName(clang::Sema &S, llvm::StringRef Text, size_t Offset);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_COMPLETION_H
