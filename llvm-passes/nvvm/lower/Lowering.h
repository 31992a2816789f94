//===- Lowering.h - What the lowering passes share --------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_LOWER_LOWERING_H
#define FERRY_PASSES_NVVM_LOWER_LOWERING_H

#include "llvm-passes/nvvm/lower/Settings.h"
#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ferry::nvvm {

/// No more are reported, because printing an instruction walks the whole
/// module.
constexpr unsigned MaxErrors = 20;

struct Lowering {
  llvm::Module &M;
  Settings &For;
  unsigned Errors = 0;
  /// Some functions flush denormals, and others must not.
  bool FlushesByFunction = false;

  unsigned smVersion() const { return smVersionOf(For.Architecture); }
  void refuse(const llvm::Instruction &I, const llvm::Twine &Why);
  void refuse(const llvm::GlobalValue &Global, const llvm::Twine &Why);

  /// Calls \p Lower on each instruction, and on each that it creates. Lower
  /// returns null to keep one, or else its replacement. For an instruction
  /// without a result, any value means that it is erased.
  using Rewriter = llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &,
                                                    llvm::Instruction &)>;
  void rewrite(Rewriter Lower);
};

// The passes. Legalize.cpp has their names and their order.
void lowerSymbols(Lowering &L);
void lowerLayout(Lowering &L);
void lowerSignatures(Lowering &L);
void lowerBits(Lowering &L);
void lowerConstrained(Lowering &L);
void guardInlining(Lowering &L);
void lowerAtomics(Lowering &L);
void lowerOperations(Lowering &L);
void lowerFloatingPoint(Lowering &L);
void lowerIntrinsics(Lowering &L);
void lowerThroughNVPTX(Lowering &L);
void lowerByteVectors(Lowering &L);
void lowerAnnotations(Lowering &L);
void lowerDebugInfo(Lowering &L);
void checkDialect(Lowering &L);

/// The part of lowerSymbols() for LTO-IR.
void adaptSignatures(llvm::Module &M);
/// The part of lowerOperations() for integers of over 64 bits. \returns whether
/// it has made a loop, whose instructions must be lowered in turn.
bool lowerWideIntegers(Lowering &L);

/// Whether libNVVM has this intrinsic as it is, with the same meaning.
bool isNative(const llvm::Function &Intrinsic);

/// As callNamed(), for an intrinsic under its name in LLVM 7.
llvm::CallInst *callLegacy(llvm::IRBuilderBase &Builder,
                           const llvm::Twine &Name, llvm::Type *Result,
                           llvm::ArrayRef<llvm::Value *> Arguments);

/// Makes the load or store \p I access a \p T, which \p Convert turns its own
/// value into, and back.
llvm::Value *accessAs(
    llvm::IRBuilderBase &Builder, llvm::Instruction &I, llvm::Type *T,
    llvm::function_ref<llvm::Value *(llvm::Value *, llvm::Type *)> Convert);
/// Makes it one access for each member of its aggregate or vector.
llvm::Value *accessByMembers(llvm::IRBuilderBase &Builder,
                             llvm::Instruction &I);

/// Whether \p T is a vector whose elements are not of a register's size.
bool isPackedVector(llvm::Type *T);
/// A bitcast to an integer, and one from it. They take such a vector, or one of
/// bytes, lane by lane.
llvm::Value *packLanes(llvm::IRBuilderBase &B, llvm::Value *V);
llvm::Value *unpackLanes(llvm::IRBuilderBase &B, llvm::Value *Bits,
                         llvm::Type *T);

/// Whether \p I must flush denormals although libNVVM is told not to.
bool flushesByItself(const Lowering &L, const llvm::Instruction &I);

/// Does what the vector operation \p I does, one element at a time.
llvm::Value *scalarize(llvm::IRBuilderBase &Builder, llvm::Instruction &I);

} // namespace ferry::nvvm

#endif // FERRY_PASSES_NVVM_LOWER_LOWERING_H
