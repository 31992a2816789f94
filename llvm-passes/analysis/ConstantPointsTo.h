//===- ConstantPointsTo.h - Where constants and globals point ---*- C++ -*-===//

#ifndef FERRY_PASSES_ANALYSIS_CONSTANTPOINTSTO_H
#define FERRY_PASSES_ANALYSIS_CONSTANTPOINTSTO_H

#include "llvm-passes/Metadata.h"
#include "llvm-passes/analysis/AbstractMemory.h"
#include "llvm/IR/Constant.h"

namespace ferry {

using GlobalNotes = llvm::DenseMap<const llvm::Value *, const GlobalNote *>;
using GlobalObjects =
    llvm::MapVector<const llvm::GlobalValue *, MemoryObject *>;

/// Makes an object in \p Memory for each global and each aggregate, when it is
/// first met.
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
};

} // namespace ferry

#endif // FERRY_PASSES_ANALYSIS_CONSTANTPOINTSTO_H
