//===- IndirectGlobals.h - Reach a global by a pointer ----------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_INDIRECTGLOBALS_H
#define FERRY_TOOLS_SESSION_INDIRECTGLOBALS_H

#include "llvm/IR/GlobalVariable.h"

namespace ferry::repl {

/// Makes all code load the address of \p Variable from \p GOTEntry, and deletes
/// it.
/// \returns false if another variable's initializer holds that address.
bool accessIndirectly(llvm::GlobalVariable &Variable,
                      llvm::GlobalVariable &GOTEntry);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_INDIRECTGLOBALS_H
