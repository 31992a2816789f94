//===- Retarget.h - Make device IR run on the host --------------*- C++ -*-===//

#ifndef FERRY_SIM_RETARGET_H
#define FERRY_SIM_RETARGET_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace ferry::sim {

/// Each kernel gets a `void (void **Arguments)` with this before its name.
constexpr const char *EntryPrefix = "ferry_sim.entry.";
/// An array with the address of each of ModuleFacts::Variables.
constexpr const char *VariableTable = "ferry_sim.variables";

struct ModuleFacts {
  struct Variable {
    std::string Name;
    size_t Size;
    bool ReadOnly, Shared, DynamicShared;
  };
  struct Kernel {
    std::vector<size_t> ParameterSizes;
    size_t ParameterBytes = 0;
    size_t StaticShared = 0;
    unsigned MostThreads = 0; ///< From __launch_bounds__, or 0.
  };
  std::vector<Variable> Variables;
  llvm::StringMap<Kernel> Kernels;
};

ModuleFacts retarget(llvm::Module &M, const llvm::Triple &Host,
                     const llvm::DataLayout &Layout);

/// Calls a function of runtime/sim/Execution.cpp.
llvm::Value *callSimulator(llvm::IRBuilderBase &Builder, llvm::StringRef Name,
                           llvm::Type *Result,
                           llvm::ArrayRef<llvm::Value *> Arguments);

/// Emits what \p Call does and returns its result, or for no result any value.
/// Returns null for a call that it does not know.
llvm::Value *lowerThreadIntrinsic(llvm::IRBuilderBase &Builder,
                                  llvm::StringRef Name, llvm::CallInst &Call);

} // namespace ferry::sim

#endif // FERRY_SIM_RETARGET_H
