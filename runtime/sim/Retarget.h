//===- Retarget.h - Make device IR run on the host --------------*- C++ -*-===//

#ifndef FERRY_SIM_RETARGET_H
#define FERRY_SIM_RETARGET_H

#include "runtime/sim/Memory.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

namespace ferry::sim {

/// Each kernel gets a `void (void **Arguments)` with this before its name.
constexpr const char *EntryPrefix = "ferry_sim.entry.";
/// An array with the storage of each of ModuleFacts::Variables, then with each
/// function whose address is taken, and then a null.
constexpr const char *AddressTable = "ferry_sim.addresses";

struct ModuleFacts {
  struct Kernel {
    std::vector<size_t> ParameterSizes;
    size_t ParameterBytes = 0;
    size_t StaticShared = 0;
    unsigned MostThreads = 0; ///< From __launch_bounds__, or 0.
  };
  /// Each with its symbol. They have no Bytes until the module is compiled.
  std::vector<std::pair<std::string, Region>> Variables;
  /// As in Grid::Shared.
  std::vector<Region> Shared;
  llvm::StringMap<Kernel> Kernels;
};

llvm::Expected<ModuleFacts> retarget(llvm::Module &M, const llvm::Triple &Host,
                                     const llvm::DataLayout &Layout);

/// Gives each variable an address on the device, and adds the AddressTable.
llvm::Error placeVariables(llvm::Module &M, ModuleFacts &Facts);
/// Gives divisions, shifts and conversions the results of PTX.
void defineEdgeCases(llvm::Function &F);
/// Makes the lanes of a warp take volatile accesses together.
void addLockSteps(llvm::Function &F);
/// Makes \p F tell the simulator of its accesses, fences and calls.
void instrument(llvm::Function &F);

/// The SiteId of the builder's location.
llvm::Value *currentSite(llvm::IRBuilderBase &Builder);
/// Calls one of threadFunctions() or libraryFunctions().
llvm::Value *callSimulator(llvm::IRBuilderBase &Builder, llvm::StringRef Name,
                           llvm::Type *Result,
                           llvm::ArrayRef<llvm::Value *> Arguments);

/// Emits what \p Call does and returns its result, or for no result any value.
/// Returns null for a call that it does not know.
llvm::Value *lowerThreadIntrinsic(llvm::IRBuilderBase &Builder,
                                  llvm::StringRef Name, llvm::CallInst &Call);

} // namespace ferry::sim

#endif // FERRY_SIM_RETARGET_H
