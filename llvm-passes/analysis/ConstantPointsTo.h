//===- ConstantPointsTo.h - Where constants and globals point ---*- C++ -*-===//
//
// A host address can hide in a constant expression or in the initializer of a
// device global, where no instruction computes it:
//
//   @pick = constant [2 x ptr] [ptr @left, ptr @right]
//
// A load from @pick must yield {left, right}, so the object for a device global
// starts out with a cell for each pointer in its initializer.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PASSES_ANALYSIS_CONSTANTPOINTSTO_H
#define FERRY_PASSES_ANALYSIS_CONSTANTPOINTSTO_H

#include "llvm-passes/Metadata.h"
#include "llvm-passes/analysis/AbstractMemory.h"
#include "llvm/IR/Constant.h"

namespace ferry {

using GlobalNotes = llvm::DenseMap<const llvm::Value *, const GlobalNote *>;
using GlobalObjects =
    llvm::MapVector<const llvm::GlobalValue *, MemoryObject *>;

/// Evaluates constants. The object for a global or a constant aggregate is
/// created when it is first used.
class ConstantPointsTo {
public:
  ConstantPointsTo(AbstractMemory &Memory, GlobalObjects &Globals,
                   const GlobalNotes &HostVariables,
                   const llvm::DataLayout &Layout)
      : Memory(Memory), Globals(Globals), HostVariables(HostVariables),
        Layout(Layout) {}

  PointsToSet evaluate(const llvm::Constant &C);

private:
  MemoryObject *objectOf(const llvm::GlobalValue &Global);
  void initialize(MemoryObject &Object, const llvm::Constant &Value,
                  int64_t Offset);

  AbstractMemory &Memory;
  GlobalObjects &Globals;
  const GlobalNotes &HostVariables;
  const llvm::DataLayout &Layout;
  llvm::DenseMap<const llvm::Constant *, MemoryObject *> Aggregates;
  /// All `extern __shared__` arrays start at the same address.
  MemoryObject *DynamicSharedMemory = nullptr;
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_CONSTANTPOINTSTO_H
