//===- DeviceTraps.h - End a kernel, and say why ----------------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_DEVICETRAPS_H
#define FERRY_PASSES_SUPPORT_DEVICETRAPS_H

#include "llvm/IR/IRBuilder.h"

namespace ferry {

/// Stops the kernel. The driver prints \p Reason, the builder's current source
/// location and the thread. The caller ends the block.
void emitTrap(llvm::IRBuilderBase &Builder, const llvm::Twine &Reason);

/// Replaces \p I, and all that only follows it, by a stop.
void replaceByTrap(llvm::Instruction &I, const llvm::Twine &Reason);

/// Replaces each call that would end a program on the host, as of abort(), by a
/// stop.
void insertTraps(llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_SUPPORT_DEVICETRAPS_H
