//===- AccessAnalysis.h - What a kernel does with host data -----*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_ACCESSANALYSIS_H
#define FERRY_PASSES_ANALYSIS_ACCESSANALYSIS_H

#include "llvm-passes/analysis/ConstantPointsTo.h"
#include "llvm/ADT/DenseMap.h"

namespace ferry {

/// The analysis' answer for one kernel.
struct KernelAccessInfo {
  explicit KernelAccessInfo(TypeLayouts &Types) : Memory(Types) {}

  AbstractMemory Memory;
  /// The globals whose address the kernel may take, on either side.
  GlobalObjects Globals;
  /// For each argument, its object if it can lead to host data.
  llvm::SmallVector<MemoryObject *> Arguments;
  llvm::SetVector<const llvm::Function *> Functions;
  /// The closures that are called at an address that no launch has prepared.
  llvm::MapVector<const ClosureNote *, CallChain> ClosuresInDeviceMemory;
};

/// Follows pointers through a kernel and all that it calls.
///
/// It reads copies of the functions in which only scalar variables are
/// promoted to registers. So its answer is the same at every optimization
/// level, and covers each access that the real code could make at -O0. The
/// copies sit in the module until the analysis is destroyed.
class AccessAnalysis {
public:
  AccessAnalysis(llvm::Module &M, const Annotations &Notes, TypeLayouts &Types);
  ~AccessAnalysis();

  std::unique_ptr<KernelAccessInfo> analyze(const KernelNote &Kernel);

private:
  friend class Solver;

  /// The instructions of the copy of \p F, definitions before uses.
  struct Body {
    llvm::Function *Copy = nullptr;
    std::vector<const llvm::Instruction *> Instructions;
  };
  const Body &bodyOf(const llvm::Function &F);

  TypeLayouts &Types;
  GlobalNotes HostVariables;
  llvm::DenseMap<const llvm::Function *, const ClosureNote *> Closures;
  llvm::SmallVector<const llvm::Function *> AddressTaken;
  std::map<const llvm::Function *, Body> Bodies;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_ACCESSANALYSIS_H
