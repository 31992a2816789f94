//===- Lowering.h - What the lowering passes share --------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_LOWER_LOWERING_H
#define FERRY_PASSES_NVVM_LOWER_LOWERING_H

#include "llvm-passes/nvvm/lower/Settings.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ferry::nvvm {

/// Printing an instruction takes a walk over the whole module.
constexpr unsigned MostErrors = 20;

struct Lowering {
  llvm::Module &M;
  Settings &For;
  unsigned Errors = 0;

  unsigned generation() const { return generationOf(For.Architecture); }
  void refuse(const llvm::Instruction &I, const llvm::Twine &Why);
  void refuse(const llvm::GlobalValue &Global, const llvm::Twine &Why);

  /// Offers \p Lower each instruction, and each that it makes. Lower returns
  /// null to leave one as it is, or else what replaces it.
  using Rewriter = llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &,
                                                    llvm::Instruction &)>;
  void rewrite(Rewriter Lower);
};

// The passes. Legalize.cpp has their names and their order.
void lowerSymbols(Lowering &L);
void guardInlining(Lowering &L);
void lowerAtomics(Lowering &L);
void lowerOperations(Lowering &L);
void lowerFloatingPoint(Lowering &L);
void lowerIntrinsics(Lowering &L);
void borrowInstructions(Lowering &L);
void lowerByteVectors(Lowering &L);
void lowerAnnotations(Lowering &L);
void lowerDebugInfo(Lowering &L);
void checkDialect(Lowering &L);

/// The part of lowerSymbols() for LTO-IR.
void adaptSignatures(llvm::Module &M);

/// Whether libNVVM has this intrinsic as it is, with the same meaning.
bool isNative(const llvm::Function &Intrinsic);

/// As callNamed(), for an intrinsic under its name in LLVM 7.
llvm::CallInst *callLegacy(llvm::IRBuilderBase &Builder,
                           const llvm::Twine &Name, llvm::Type *Result,
                           llvm::ArrayRef<llvm::Value *> Arguments);

/// Does what the vector operation \p I does, one element at a time.
llvm::Value *scalarize(llvm::IRBuilderBase &Builder, llvm::Instruction &I);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_LOWER_LOWERING_H
