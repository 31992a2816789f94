//===- Execution.h - Run a grid, one block at a time ------------*- C++ -*-===//

#ifndef FERRY_SIM_EXECUTION_H
#define FERRY_SIM_EXECUTION_H

#include "runtime/sim/Memory.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace ferry::sim {

enum AccessFlags : unsigned {
  AccessPlain = 0,
  AccessWrite = 1,
  AccessGlobal = 2,  ///< The code takes the address for one in global memory.
  AccessMaySpin = 4, ///< The thread may be waiting for another to write here.
};

enum class WarpOperation : unsigned {
  Sync,
  ActiveMask,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  All,
  Any,
  Uniform,
  Ballot,
  MatchAny
};

/// The special registers. Execution.cpp knows them by their place here.
constexpr llvm::StringLiteral RegisterNames[] = {
    "tid.x",       "tid.y",       "tid.z",       "ntid.x",      "ntid.y",
    "ntid.z",      "ctaid.x",     "ctaid.y",     "ctaid.z",     "nctaid.x",
    "nctaid.y",    "nctaid.z",    "warpsize",    "laneid",      "warpid",
    "lanemask.eq", "lanemask.lt", "lanemask.le", "lanemask.gt", "lanemask.ge",
    "gridid",      "clock",       "clock64",     "globaltimer"};

struct Grid {
  std::string KernelName;
  void (*Entry)(void **) = nullptr;
  dim3 Blocks, Threads;
  int Device = 0;
  uint32_t Number = 0; ///< Unique to this launch.
  void **Arguments = nullptr;
  /// The parameters and the shared memory, which only this launch can address.
  std::vector<Region> Private;
};

/// \returns the error of the first thread that fails, once it has said why.
cudaError_t execute(const Grid &Launch);

/// Where the running thread finds the bytes at \p Pointer. The kernel traps
/// if they are not the thread's to access.
char *access(const void *Pointer, size_t Size, unsigned Alignment,
             unsigned Flags);
/// To be called when a running kernel frees memory.
void forgetRecentRegions();
/// Traps. In the message, \p What follows the kernel's name and the thread.
[[noreturn]] void stop(cudaError_t Error, const std::string &What);
/// As in `block: [0,0,0], thread: [1,0,0]`.
std::string describeThread();

struct HostFunction {
  const char *Name;
  void *Address;
};
/// What retargeted code calls: the part from Execution.cpp, and the rest.
llvm::ArrayRef<HostFunction> threadFunctions();
llvm::ArrayRef<HostFunction> libraryFunctions();

} // namespace ferry::sim

#endif // FERRY_SIM_EXECUTION_H
