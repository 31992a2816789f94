//===- Threads.h - The state of a running grid ------------------*- C++ -*-===//

#ifndef FERRY_SIM_THREADS_H
#define FERRY_SIM_THREADS_H

#include "runtime/sim/Execution.h"
#include "runtime/sim/Races.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <list>

namespace ferry::sim {

constexpr size_t StackSize = size_t(1) << 20;
constexpr unsigned BarriersPerBlock = 16;

struct Block;

struct Thread {
  enum State : uint8_t {
    Ready,
    Spinning,  ///< It is ready, but seems to wait for another's write.
    Preempted, ///< It is ready, but has had its turn.
    AtWarp,    ///< It waits for other lanes, at a warp operation.
    AtBarrier, ///< It waits for the rest of its warp to come to the barrier.
    Arrived,   ///< It waits at the barrier for other warps.
    Ended
  };
  State Is = Ready;
  unsigned Index = 0;
  Block *In = nullptr;
  void *Context = nullptr;
  char *StackTop = nullptr;
  /// Its strong reads since it last changed memory, and its accesses in this
  /// turn.
  unsigned Spins = 0, Accesses = 0;
  /// The step of LockStep.cpp that it is at, or 0. Those in a callee are lower.
  uint64_t Step = 0;
  /// The turns for which it has held up lanes at later steps.
  unsigned Stalls = 0;
  /// The instruction that it is at, and the calls that have led there.
  SiteId Site = NoSite;
  llvm::SmallVector<SiteId, 6> Calls;
  ThreadOrder Order;

  // What it brought to the barrier or the warp operation, and what it takes
  // away.
  WarpOperation Operation = WarpOperation::Sync;
  uint32_t Mask = 0, Source = 0;
  uint32_t BarrierId = 0, BarrierCount = 0, BarrierKind = 0;
  uint64_t Value = 0, Result = 0;

  bool hasOnStack(const void *Pointer) const {
    return StackTop && StackTop - StackSize <= Pointer && Pointer < StackTop;
  }
};

using Warp = llvm::MutableArrayRef<Thread>;

struct Barrier {
  /// In threads, of which each warp counts for WarpSize.
  unsigned Arrived = 0, Expected = 0;
  bool Counted = false;
  /// The first thread that has come to it by a __syncthreads().
  const Thread *First = nullptr;
};

/// A block's own bytes of a shared variable.
struct SharedCopy {
  Region Variable;
  std::unique_ptr<char, void (*)(void *)> Storage;
};

struct Block {
  dim3 Index;
  uint64_t Number = 0; ///< Its place in the grid.
  std::vector<Thread> Threads;
  /// Those that have a thread left.
  unsigned LiveWarps = 0;
  /// The turns in which one of its threads was spinning or preempted.
  unsigned SpinningTurns = 0;
  std::array<Barrier, BarriersPerBlock> Barriers;
  /// The variables that it has accessed so far.
  std::vector<SharedCopy> Shared;
  BlockOrder Order;
};

struct Run {
  const Grid *Launch = nullptr;
  std::list<Block> Resident;
  Thread *Current = nullptr;
  cudaError_t Error = cudaSuccess;
  /// The kernel has asked for the workspace of a cooperative launch.
  bool WantsWorkspace = false;
};

/// The machine's lock guards it.
extern Run &Now;

// Execution.cpp

/// Lets other threads run, until this one is ready again.
void giveWay(Thread::State Next);
/// To be called for each step of what could be a wait for another thread.
void maySpin();
/// To be called for each other access, which could be part of a wait too.
void countAccess();
dim3 indexIn(dim3 Shape, uint64_t Number);
std::string describeThread(uint64_t BlockNumber, unsigned Index);
/// The thread and its call chain, for a note in a message.
std::string describePlace(const Thread &T);
/// Says \p What about \p T, with its call chain, and then \p Notes.
void report(const Thread &T, const std::string &What, const std::string &Notes);

// Barriers.cpp

uint32_t barrier(uint32_t Id, uint32_t Count, uint32_t Kind, uint32_t Vote,
                 SiteId Site);
/// Lets \p Lanes arrive if all are at a barrier. \returns whether they were.
bool arriveAtBarrier(Warp Lanes);
/// Releases the barriers that have waited only for a warp that has ended.
void leaveBarriers(Block &In);
/// Fails the launch, because no thread of \p In can go on.
void reportDeadlock(const Block &In);

// Warps.cpp

/// \returns the operation's value, and in bit 32 its predicate.
uint64_t warp(WarpOperation Operation, uint32_t Mask, uint64_t Value,
              int Operand, int Control, SiteId Site);
/// Releases each group of lanes that is complete. \returns whether any was.
bool releaseWarp(Warp Lanes);

// Registers.cpp

uint64_t readRegister(unsigned Number);

// Accesses.cpp

/// Checks an access. \returns where the bytes are. The code has computed
/// \p Pointer from \p Base, which tells a message what it has aimed at.
char *access(const void *Pointer, size_t Size, unsigned Alignment,
             unsigned Flags, const void *Base, SiteId Site);
/// Checks an access to a local variable of \p Extent bytes at \p Base.
void accessLocal(const char *Pointer, size_t Size, unsigned Flags,
                 const char *Base, size_t Extent, SiteId Site);
/// Whether \p Pointer is in the NVPTX address space \p Space.
uint32_t isInSpace(const void *Pointer, unsigned Space);
/// The launch's region or the machine's that \p Pointer is in, or null.
const Region *findRegion(const void *Pointer);

} // namespace ferry::sim

#endif // FERRY_SIM_THREADS_H
