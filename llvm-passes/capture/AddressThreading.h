//===- AddressThreading.h - Hand addresses down the call graph --*- C++ -*-===//

#ifndef FERRY_PASSES_CAPTURE_ADDRESSTHREADING_H
#define FERRY_PASSES_CAPTURE_ADDRESSTHREADING_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instruction.h"

namespace ferry {

/// Where a variable is, from KernelEntry::Frame on.
struct FramePlace {
  int64_t Offset = 0;
  bool Indirect = false; ///< What is there is a pointer to the variable.
};

/// What one kernel, or one export, knows when it starts.
struct KernelEntry {
  /// The first instruction of the original body. The addresses are computed
  /// before it.
  llvm::Instruction *Start = nullptr;
  llvm::MapVector<const llvm::GlobalVariable *, llvm::Value *> Addresses;
  /// Those of the addresses that can be computed from that of the frame.
  llvm::DenseMap<const llvm::GlobalVariable *, FramePlace> Places;
  llvm::Value *Frame = nullptr;
  /// The functions that it may reach.
  llvm::SetVector<const llvm::Function *> Reaches;
};

/// Whether \p F must keep its signature, and so gets addresses through shared
/// memory.
bool readsSharedCells(const llvm::Function &F);

/// Replaces each use of \p Variables by the address that the running kernel has
/// for it, and deletes them. They must be in the generic address space, and no
/// global but they may mention them.
void threadAddresses(llvm::ArrayRef<llvm::GlobalVariable *> Variables,
                     llvm::MutableArrayRef<KernelEntry> Kernels);

} // namespace ferry

#endif // FERRY_PASSES_CAPTURE_ADDRESSTHREADING_H
