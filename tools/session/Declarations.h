//===- Declarations.h - Declarations as text --------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_DECLARATIONS_H
#define FERRY_TOOLS_SESSION_DECLARATIONS_H

#include "clang/AST/Decl.h"

namespace ferry::repl {

/// Each of \p Found on lines of its own, without the bodies of functions.
std::string spellDeclarations(llvm::ArrayRef<clang::NamedDecl *> Found);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_DECLARATIONS_H
