//===- FunctionBody.h - A function, as the analysis reads it ----*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_FUNCTIONBODY_H
#define FERRY_PASSES_ANALYSIS_FUNCTIONBODY_H

#include "llvm-passes/analysis/StridedInterval.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/IR/Function.h"

namespace ferry {

/// A copy of a function in which only scalar variables are promoted to
/// registers. It sits in the module until it is destroyed.
class FunctionBody {
public:
  explicit FunctionBody(const llvm::Function &Original);
  ~FunctionBody() { Copy->eraseFromParent(); }
  FunctionBody(const FunctionBody &) = delete;
  FunctionBody &operator=(const FunctionBody &) = delete;

  using BlockSet = llvm::DenseSet<const llvm::BasicBlock *>;
  /// For each argument: its value, or null if that is not known.
  using KnownArguments = llvm::SmallVector<llvm::Constant *, 0>;

  /// Whether knowing this argument could decide a branch, here or in a callee.
  bool steers(unsigned Argument) const { return Steering[Argument]; }
  /// The value of \p V, if it only converts, negates or compares constants.
  static llvm::Constant *fold(const llvm::Value &V, const KnownArguments &Known,
                              unsigned Depth = 0);
  /// The blocks that can run, for all that \p Known tells.
  BlockSet findLiveBlocks(const KnownArguments &Known) const;
  /// Whether \p V is computed from threadIdx or blockIdx, or from one of the
  /// arguments \p Indices, which is how the body of a loop gets its index.
  static bool mayBeThreadIndex(const llvm::Value &V,
                               const llvm::SmallBitVector &Indices);
  /// The blocks that run whenever the function does, or would but for tests
  /// like `i < n` of the thread's index.
  const BlockSet &commonBlocks(const llvm::SmallBitVector &Indices);

  /// A pointer that a loop moves a constant distance, as over a C array.
  struct Cursor {
    const llvm::Value *Start;
    StridedInterval Steps; ///< Where it is in the loop's body, from Start on.
  };
  llvm::DenseMap<const llvm::Value *, Cursor> Cursors;

  /// The loads of a virtual table pointer, and those from the table.
  llvm::DenseSet<const llvm::Value *> TablePointers, TableReads;
  /// For each indirect call in the copy, that in the original.
  llvm::DenseMap<const llvm::Value *, llvm::CallBase *> OriginalCalls;

  const llvm::Function &Original;
  llvm::Function *Copy;
  /// Those of the copy, definitions before uses.
  std::vector<const llvm::Instruction *> Instructions;

private:
  llvm::SmallBitVector Steering;
  /// The results of commonBlocks(), each with its argument.
  std::vector<std::pair<llvm::SmallBitVector, BlockSet>> CommonByIndices;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_FUNCTIONBODY_H
