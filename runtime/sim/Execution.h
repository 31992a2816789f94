//===- Execution.h - Run a grid ---------------------------------*- C++ -*-===//

#ifndef FERRY_SIM_EXECUTION_H
#define FERRY_SIM_EXECUTION_H

#include "runtime/sim/Memory.h"
#include "runtime/sim/Sites.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace ferry::sim {

enum AccessFlags : unsigned {
  AccessPlain = 0,
  AccessWrite = 1,
  AccessGlobal = 2,  ///< The code takes the address for one in global memory.
  AccessMaySpin = 4, ///< The thread may be waiting for another to write here.
  AccessAtomic = 8,
  AccessVolatile = 16,
  AccessRelease = 32,
  AccessCompare = 64, ///< It is a compare-and-swap.
  AccessShared = 128, ///< The code takes the address for one in shared memory.
  AccessOnlyRelease = 256, ///< It reads, but explicitly does not acquire.
  /// The optimizer has made this read in threads that have no need of it.
  AccessSpeculated = 512,
  /// As PTX calls those that may meet without a data race.
  AccessStrong = AccessAtomic | AccessVolatile,
};

enum class WarpOperation : unsigned {
  Sync,
  ActiveMask,
  Elect,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  All,
  Any,
  Uniform,
  Ballot,
  MatchAny,
  MatchAll,
  ReduceAdd,
  ReduceAnd,
  ReduceOr,
  ReduceXor,
  ReduceMin,
  ReduceMax,
  ReduceUnsignedMin,
  ReduceUnsignedMax,
};

enum BarrierFlags : unsigned {
  BarrierPlain = 0,
  BarrierWaits = 1,
  BarrierAligned = 2, ///< All lanes of a warp must be at one instruction.
  BarrierCounted = 4, ///< It is for a given number of threads, and not for all.
};

/// The number of the special register that LLVM calls \p Name, as in `tid.x`.
std::optional<unsigned> findRegister(llvm::StringRef Name);

inline uint64_t countOf(dim3 Shape) {
  return uint64_t(Shape.x) * Shape.y * Shape.z;
}

struct Grid {
  std::string KernelName;
  void (*Entry)(void **) = nullptr;
  dim3 Blocks, Threads;
  int Device = 0;
  uint32_t Number = 0; ///< Unique to this launch.
  void **Arguments = nullptr;
  /// The parameters and the workspace, which only this launch can address.
  std::vector<Region> Private;
  /// The variables of which each block has its own, sorted and without Bytes.
  std::vector<Region> Shared;
  size_t StaticShared = 0;
  /// Where a cooperative launch keeps the barrier of its grid.
  const void *Workspace = nullptr;
};

/// \returns the error of the first thread that fails, once it has said why.
cudaError_t execute(const Grid &Launch);

/// Whether the caller is a thread of a kernel, as it must be for all below.
bool isInKernel();
/// Where the running thread finds the bytes at \p Pointer, to read them. The
/// kernel traps if they are not the thread's to access.
const char *readable(const void *Pointer, size_t Size);
/// To be called when a running kernel frees memory.
void forgetRecentRegions();
/// Traps. In the message, \p What follows the kernel's name and the thread, and
/// \p Notes follow the call chain.
[[noreturn]] void stop(cudaError_t Error, const std::string &What,
                       const std::string &Notes = "");
/// Traps because the kernel has asked for that.
[[noreturn]] void trap();
/// As in `block: [0,0,0], thread: [1,0,0]`.
std::string describeThread();
/// Where the running thread is, the innermost call first.
std::vector<SiteId> callChain();

struct HostFunction {
  template <class Function>
  HostFunction(const char *Name, Function *Address)
      : Name(Name), Address(reinterpret_cast<void *>(Address)) {}

  const char *Name;
  void *Address;
};
/// What retargeted code calls, each with ferry_sim_ before its name.
llvm::ArrayRef<HostFunction> threadFunctions();
llvm::ArrayRef<HostFunction> libraryFunctions();

} // namespace ferry::sim

#endif // FERRY_SIM_EXECUTION_H
