//===- InlinePTX.h - Pass any value to inline PTX ---------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_LOWER_INLINEPTX_H
#define FERRY_PASSES_NVVM_LOWER_INLINEPTX_H

#include "llvm/IR/IRBuilder.h"

namespace ferry::nvvm {

enum Effects : unsigned {
  Pure = 0,
  Ordered = 1,    ///< It is neither dropped nor moved past a memory access.
  Convergent = 2, ///< Which threads run it together matters.
};

unsigned effectsOf(const llvm::Instruction &I);

/// The registers that hold a \p T. Integers below 16 bits, `half` and `bfloat`
/// take an `i16`, a pointer an integer, and what is wider than 64 bits several.
llvm::SmallVector<llvm::Type *> registersFor(llvm::Type *T,
                                             const llvm::DataLayout &Layout);

/// In \p Text, `$0` and up are the registers of the result, then those of
/// \p Operands.
llvm::Value *emitPTX(llvm::IRBuilderBase &Builder, const llvm::Twine &Text,
                     llvm::Type *Result, llvm::ArrayRef<llvm::Value *> Operands,
                     unsigned EffectFlags);

/// A move that is opaque to libNVVM, and that ptxas removes.
llvm::Value *opaqueCopy(llvm::IRBuilderBase &Builder, llvm::Value *V);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_LOWER_INLINEPTX_H
