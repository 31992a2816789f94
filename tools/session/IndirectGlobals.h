//===- IndirectGlobals.h - Reach a variable through a pointer ---*- C++ -*-===//

#ifndef FERRY_SESSION_INDIRECTGLOBALS_H
#define FERRY_SESSION_INDIRECTGLOBALS_H

#include "llvm/IR/GlobalVariable.h"

namespace ferry::repl {

/// Makes all code load the address of \p Variable from \p Slot, and deletes it.
/// \returns false if another variable's initializer holds that address.
bool reachThroughSlot(llvm::GlobalVariable &Variable,
                      llvm::GlobalVariable &Slot);

} // namespace ferry::repl

#endif // FERRY_SESSION_INDIRECTGLOBALS_H
