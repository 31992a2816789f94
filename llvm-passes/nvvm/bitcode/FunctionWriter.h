//===- FunctionWriter.h - The body of one function --------------*- C++ -*-===//

#ifndef FERRY_PASSES_NVVM_BITCODE_FUNCTIONWRITER_H
#define FERRY_PASSES_NVVM_BITCODE_FUNCTIONWRITER_H

#include "llvm-passes/nvvm/bitcode/Tables.h"
#include "llvm/IR/InstVisitor.h"

namespace ferry::nvvm::bitcode {

/// Lives through the dry run and the writing, since a phi names later values.
class FunctionWriter : public llvm::InstVisitor<FunctionWriter> {
public:
  FunctionWriter(const llvm::Function &F, Tables &Module, const Stream &Out);
  void write();

private:
  friend class llvm::InstVisitor<FunctionWriter>;

  /// The number of \p V with the type \p As. A cast is written if it takes one.
  uint64_t use(const llvm::Value *V, llvm::Type *As);
  uint64_t use(const llvm::Value *V) { return use(V, V->getType()); }
  uint64_t useAddress(const llvm::Value *Pointer, llvm::Type *Pointee);
  /// Writes \p Before, then \p Operands as distances, then \p After.
  void emit(unsigned Code, llvm::ArrayRef<uint64_t> Before,
            llvm::ArrayRef<uint64_t> Operands, llvm::ArrayRef<uint64_t> After);
  void emit(unsigned Code, llvm::ArrayRef<uint64_t> Operands,
            llvm::ArrayRef<uint64_t> After = {}) {
    emit(Code, {}, Operands, After);
  }
  uint64_t next() const { return Module.Values.size() + Defined; }
  void locate(const llvm::DebugLoc &At);
  void writeVariables(const llvm::Instruction &I);
  void prepareIncoming(const llvm::BasicBlock &Block);

  void visitBinaryOperator(llvm::BinaryOperator &I);
  void visitCastInst(llvm::CastInst &I);
  void visitCmpInst(llvm::CmpInst &I);
  void visitSelectInst(llvm::SelectInst &I);
  void visitGetElementPtrInst(llvm::GetElementPtrInst &I);
  void visitAllocaInst(llvm::AllocaInst &I);
  void visitLoadInst(llvm::LoadInst &I);
  void visitStoreInst(llvm::StoreInst &I);
  void visitAtomicRMWInst(llvm::AtomicRMWInst &I);
  void visitAtomicCmpXchgInst(llvm::AtomicCmpXchgInst &I);
  void visitCallInst(llvm::CallInst &I);
  void visitPHINode(llvm::PHINode &I);
  void visitBranchInst(llvm::BranchInst &I);
  void visitSwitchInst(llvm::SwitchInst &I);
  void visitInstruction(llvm::Instruction &I);

  const llvm::Function &F;
  Tables &Module;
  const Stream &Out;
  /// Each block comes after those that dominate it.
  llvm::MapVector<const llvm::BasicBlock *, unsigned> Blocks;
  /// Counted from the first argument.
  llvm::DenseMap<const llvm::Value *, unsigned> Locals;
  /// The casts that a block makes for the phis after it.
  llvm::DenseMap<std::pair<const llvm::BasicBlock *, const llvm::Value *>,
                 unsigned>
      Incoming;
  /// The values that debug information is about.
  llvm::MapVector<const llvm::Value *, unsigned> Described;
  unsigned Defined = 0, Emitted = 0;
};

} // namespace ferry::nvvm::bitcode

#endif // FERRY_PASSES_NVVM_BITCODE_FUNCTIONWRITER_H
