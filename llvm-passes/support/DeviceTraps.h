//===- DeviceTraps.h - Trap with a message ----------------------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_DEVICETRAPS_H
#define FERRY_PASSES_SUPPORT_DEVICETRAPS_H

#include "llvm/IR/IRBuilder.h"

namespace ferry {

/// Emits a trap. The driver prints \p Reason, the builder's current source
/// location and the thread. The caller ends the block.
void emitTrap(llvm::IRBuilderBase &Builder, const llvm::Twine &Reason);

/// Replaces \p I and the rest of its block by a trap.
void replaceByTrap(llvm::Instruction &I, const llvm::Twine &Reason);

/// Replaces each call that would end a program on the host, such as abort()
/// or a throw, by a trap.
void insertTraps(llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_DEVICETRAPS_H
