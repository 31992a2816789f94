//===- EarlyInliner.h - The limit on forced inlining ------------*- C++ -*-===//

#ifndef FERRY_PASSES_PREPARE_EARLYINLINER_H
#define FERRY_PASSES_PREPARE_EARLYINLINER_H

namespace llvm {
class Module;
} // namespace llvm

namespace ferry {

/// Marks as noinline each call of an alwaysinline function that would grow its
/// caller past the limit, or recurse, and warns of it.
void limitForcedInlining(llvm::Module &M);

} // namespace ferry

#endif // FERRY_PASSES_PREPARE_EARLYINLINER_H
