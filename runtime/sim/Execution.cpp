//===- Execution.cpp - Run a grid, one block at a time --------------------===//
//
// Each thread is a fiber, and runs until it ends, meets others at a barrier or
// a warp operation, or seems to wait for another's write. A fiber that ends
// hands its stack to the next, so a kernel without barriers needs only one.
//
// The fibers are Boost.Context's fcontext_t. Its fiber class unwinds the stack
// of an abandoned fiber, which compiled device code does not allow.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Execution.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <chrono>
#include <cstring>

using namespace ferry;
using namespace ferry::sim;
namespace fiber = boost::context::detail;

namespace {

constexpr size_t StackSize = size_t(1) << 20;
/// What the simulator's own functions need of a thread's stack.
constexpr size_t StackReserve = size_t(64) << 10;
/// A thread gives way after this many reads that could be a wait.
constexpr unsigned SpinsPerTurn = 64;
/// A block in which nothing else happens for this long waits for another block.
constexpr std::chrono::seconds LongestSpin(20);

struct Thread {
  enum State : uint8_t { Ready, AtBarrier, AtWarp, Ended };
  State Is = Ready;
  unsigned Index = 0;
  fiber::fcontext_t Context = nullptr;
  char *StackTop = nullptr;
  unsigned Spins = 0;

  // What it brought to the barrier or the warp operation, and what it takes
  // away.
  WarpOperation Operation = WarpOperation::Sync;
  uint32_t Mask = 0, Source = 0, Result = 0;
  uint64_t Value = 0;
};

struct Run {
  const Grid *Launch = nullptr;
  dim3 Block;
  std::vector<Thread> Threads;
  Thread *Current = nullptr;
  fiber::fcontext_t Scheduler = nullptr;
  std::vector<char *> FreeStacks;
  cudaError_t Error = cudaSuccess;
  /// The regions that were used last.
  std::array<Region, 8> Recent;
  unsigned NextRecent = 0;
};

/// The machine's lock guards it.
Run &Now = *new Run;

void giveWay(Thread::State Next) {
  Now.Current->Is = Next;
  Now.Scheduler = fiber::jump_fcontext(Now.Scheduler, nullptr).fctx;
}

void threadMain(fiber::transfer_t From) {
  Now.Scheduler = From.fctx;
  Now.Launch->Entry(Now.Launch->Arguments);
  giveWay(Thread::Ended);
}

void resume(Thread &T) {
  if (!T.StackTop) {
    if (Now.FreeStacks.empty())
      Now.FreeStacks.push_back(static_cast<char *>(
          boost::context::protected_fixedsize_stack(StackSize).allocate().sp));
    T.StackTop = Now.FreeStacks.back();
    Now.FreeStacks.pop_back();
    T.Context = fiber::make_fcontext(T.StackTop, StackSize, threadMain);
  }
  Now.Current = &T;
  T.Context = fiber::jump_fcontext(T.Context, nullptr).fctx;
  if (T.Is == Thread::Ended)
    Now.FreeStacks.push_back(std::exchange(T.StackTop, nullptr));
}

uint32_t warpResult(const Thread &T, llvm::ArrayRef<Thread> Warp,
                    uint32_t Group) {
  uint32_t Matching = 0;
  for (auto [Lane, Other] : llvm::enumerate(Warp))
    if (Group >> Lane & 1 &&
        (T.Operation == WarpOperation::MatchAny ? Other.Value == T.Value
                                                : Other.Value != 0))
      Matching |= 1U << Lane;
  switch (T.Operation) {
  case WarpOperation::All:
    return Matching == Group;
  case WarpOperation::Any:
    return Matching != 0;
  case WarpOperation::Uniform:
    return !Matching || Matching == Group;
  case WarpOperation::Ballot:
  case WarpOperation::MatchAny:
    return Matching;
  case WarpOperation::Sync:
  case WarpOperation::ActiveMask:
    return Group;
  default:
    return Group >> T.Source & 1 ? Warp[T.Source].Value : 0;
  }
}

/// Releases each group of lanes that is complete. \returns whether any was.
bool releaseWarp(llvm::MutableArrayRef<Thread> Warp) {
  bool Any = false;
  for (Thread &Leader : Warp) {
    if (Leader.Is != Thread::AtWarp)
      continue;
    bool Open = Leader.Operation == WarpOperation::ActiveMask;
    uint32_t Group = 0, Missing = 0;
    for (auto [Lane, T] : llvm::enumerate(Warp)) {
      if (T.Is == Thread::AtWarp && T.Operation == Leader.Operation &&
          (Open ? T.Value == Leader.Value : T.Mask == Leader.Mask))
        Group |= 1U << Lane;
      else if (T.Is != Thread::Ended)
        Missing |= 1U << Lane;
    }
    if (!Open && Missing & Leader.Mask)
      continue;
    for (auto [Lane, T] : llvm::enumerate(Warp)) {
      if (Group >> Lane & 1) {
        T.Result = warpResult(T, Warp, Group);
        T.Is = Thread::Ready;
      }
    }
    Any = true;
  }
  return Any;
}

bool releaseBarrier() {
  uint32_t Votes = 0;
  for (const Thread &T : Now.Threads) {
    if (T.Is != Thread::AtBarrier && T.Is != Thread::Ended)
      return false;
    Votes += T.Is == Thread::AtBarrier && T.Value;
  }
  for (Thread &T : Now.Threads) {
    if (T.Is == Thread::AtBarrier) {
      T.Result = Votes;
      T.Is = Thread::Ready;
    }
  }
  return true;
}

void fail(cudaError_t Error, const std::string &What) {
  if (!What.empty())
    say("kernel '" + Now.Launch->KernelName + "', " + describeThread() + ": " +
        What);
  Now.Error = Error;
}

void runBlock() {
  const dim3 &Shape = Now.Launch->Threads;
  Now.Threads.assign(size_t(Shape.x) * Shape.y * Shape.z, {});
  for (auto [Index, T] : llvm::enumerate(Now.Threads))
    T.Index = Index;
  for (const Region &Shared : Now.Launch->Private)
    if (!Shared.ReadOnly)
      std::memset(Shared.Bytes, 0xcd, Shared.Size);

  using Clock = std::chrono::steady_clock;
  Clock::time_point LastProgress = Clock::now();
  for (size_t Left = Now.Threads.size(); Left && !Now.Error;) {
    bool Progress = false, Spinning = false;
    for (Thread &T : Now.Threads) {
      if (T.Is != Thread::Ready || Now.Error)
        continue;
      resume(T);
      Left -= T.Is == Thread::Ended;
      (T.Is == Thread::Ready ? Spinning : Progress) = true;
    }
    if (!Left || Now.Error)
      break;
    for (size_t First = 0; First < Now.Threads.size(); First += WarpSize)
      Progress |= releaseWarp(llvm::MutableArrayRef(Now.Threads)
                                  .drop_front(First)
                                  .take_front(WarpSize));
    Progress |= releaseBarrier();

    if (Progress)
      LastProgress = Clock::now();
    else if (!Spinning)
      fail(cudaErrorLaunchFailure, "the threads wait for each other, at "
                                   "different barriers or warp operations");
    else if (Clock::now() - LastProgress > LongestSpin)
      fail(cudaErrorNotSupported,
           "it seems to wait for another block or for the host, but the "
           "simulator runs one block at a time");
  }
  for (Thread &T : Now.Threads)
    if (T.StackTop)
      Now.FreeStacks.push_back(T.StackTop);
}

dim3 threadIndex() {
  const dim3 &Shape = Now.Launch->Threads;
  unsigned Index = Now.Current->Index;
  return {Index % Shape.x, Index / Shape.x % Shape.y,
          Index / Shape.x / Shape.y};
}

[[noreturn]] void refuseAccess(const void *Pointer, size_t Size, unsigned Flags,
                               const char *Reason,
                               cudaError_t Error = cudaErrorIllegalAddress) {
  stop(Error, llvm::formatv("{0} {1} bytes at {2}, which is {3}",
                            Flags & AccessWrite ? "writes" : "reads", Size,
                            Pointer, Reason));
}

const Region &findRegion(const void *Pointer, size_t Size, unsigned Flags) {
  for (const Region &Known : Now.Recent)
    if (Known.holds(Pointer, Size))
      return Known;
  auto Own = llvm::find_if(Now.Launch->Private, [&](const Region &R) {
    return R.holds(Pointer, 1);
  });
  const Region *Found =
      Own != Now.Launch->Private.end() ? &*Own : memory().find(Pointer);
  const char *Reason = nullptr;
  if (!Found)
    Reason = memory().isDeviceAddress(Pointer)
                 ? "freed memory, or outside its allocation"
                 : "host memory, or outside its variable";
  else if (!Found->Live)
    Reason = "memory that its stream has not allocated yet";
  else if (!Found->holds(Pointer, Size))
    Reason = "partly past the end of its allocation";
  else if (Found->Type == cudaMemoryTypeDevice &&
           Found->Device != Now.Launch->Device)
    Reason = "another device's memory";
  if (Reason)
    refuseAccess(Pointer, Size, Flags, Reason);
  return Now.Recent[Now.NextRecent++ % Now.Recent.size()] = *Found;
}

uint64_t readRegister(unsigned Number) {
  constexpr unsigned Coordinates = 12;
  if (Number < Coordinates) {
    const dim3 Vectors[] = {Number < 3 ? threadIndex() : dim3(),
                            Now.Launch->Threads, Now.Block, Now.Launch->Blocks};
    const dim3 &V = Vectors[Number / 3];
    return Number % 3 == 0 ? V.x : Number % 3 == 1 ? V.y : V.z;
  }
  uint32_t Lane = Now.Current->Index % WarpSize, Own = 1U << Lane;
  const uint32_t Lanes[] = {WarpSize,
                            Lane,
                            Now.Current->Index / WarpSize,
                            Own,
                            Own - 1,
                            Own | (Own - 1),
                            ~(Own | (Own - 1)),
                            ~(Own - 1),
                            Now.Launch->Number};
  if (Number - Coordinates < std::size(Lanes))
    return Lanes[Number - Coordinates];
  return std::chrono::steady_clock::now().time_since_epoch().count();
}

uint32_t barrier(uint32_t Vote) {
  Now.Current->Value = Vote;
  giveWay(Thread::AtBarrier);
  return Now.Current->Result;
}

/// The lane that a shuffle reads, as PTX defines it.
uint32_t shuffleSource(WarpOperation Operation, int Lane, int Operand,
                       int Control) {
  Operand &= 31;
  int Segment = Control >> 8 & 31;
  int First = Lane & Segment, Limit = First | (Control & 31 & ~Segment);
  int Source = Operation == WarpOperation::ShuffleUp     ? Lane - Operand
               : Operation == WarpOperation::ShuffleDown ? Lane + Operand
               : Operation == WarpOperation::ShuffleXor
                   ? Lane ^ Operand
                   : First | (Operand & ~Segment);
  bool Valid =
      Operation == WarpOperation::ShuffleUp ? Source >= Limit : Source <= Limit;
  return Valid ? Source : Lane;
}

uint32_t warp(WarpOperation Operation, uint32_t Mask, uint64_t Value,
              int Operand, int Control) {
  Thread &T = *Now.Current;
  int Lane = static_cast<int>(T.Index % WarpSize);
  // The active lanes are those that have come to the same place.
  if (Operation == WarpOperation::ActiveMask)
    Value = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  else if (!(Mask >> Lane & 1))
    stop(cudaErrorIllegalInstruction,
         "is not in the mask of its warp operation");
  T.Operation = Operation;
  T.Mask = Mask;
  T.Value = Value;
  T.Source = shuffleSource(Operation, Lane, Operand, Control);
  giveWay(Thread::AtWarp);
  return T.Result;
}

} // namespace

char *sim::access(const void *Pointer, size_t Size, unsigned Alignment,
                  unsigned Flags) {
  auto *Address = static_cast<char *>(const_cast<void *>(Pointer));
  Thread &T = *Now.Current;
  if (Flags & AccessMaySpin && ++T.Spins % SpinsPerTurn == 0)
    giveWay(Thread::Ready);
  auto *Frame = static_cast<char *>(__builtin_frame_address(0));
  if (Frame < T.StackTop - StackSize + StackReserve)
    stop(cudaErrorIllegalAddress, "has overflowed its stack");
  if (!Size)
    return Address;
  if (reinterpret_cast<uintptr_t>(Pointer) & (Alignment - 1))
    refuseAccess(Pointer, Size, Flags, "misaligned",
                 cudaErrorMisalignedAddress);
  if (Frame < Address && Address < T.StackTop &&
      Size <= static_cast<size_t>(T.StackTop - Address))
    return Address;

  const Region &Found = findRegion(Pointer, Size, Flags);
  if (Flags & AccessWrite && Found.ReadOnly)
    refuseAccess(Pointer, Size, Flags, "a read-only copy, or a constant");
  if (const char *Reason =
          Found.Carried ? Found.Carried->findFault(Address - Found.Address,
                                                   Size, Flags & AccessWrite)
                        : nullptr)
    refuseAccess(Pointer, Size, Flags, Reason);
  if (Flags & AccessGlobal && Found.Type == cudaMemoryTypeUnregistered)
    refuseAccess(Pointer, Size, Flags, "not in global memory");
  return Found.bytesOf(Pointer);
}

void sim::stop(cudaError_t Error, const std::string &What) {
  fail(Error, What);
  giveWay(Thread::Ended);
  llvm_unreachable("a thread that has ended is not resumed");
}

std::string sim::describeThread() {
  dim3 Index = threadIndex();
  return llvm::formatv("block: [{0},{1},{2}], thread: [{3},{4},{5}]",
                       Now.Block.x, Now.Block.y, Now.Block.z, Index.x, Index.y,
                       Index.z);
}

cudaError_t sim::execute(const Grid &Launch) {
  Now.Launch = &Launch;
  Now.Error = cudaSuccess;
  dim3 &At = Now.Block;
  for (At.z = 0; At.z < Launch.Blocks.z && !Now.Error; ++At.z)
    for (At.y = 0; At.y < Launch.Blocks.y && !Now.Error; ++At.y)
      for (At.x = 0; At.x < Launch.Blocks.x && !Now.Error; ++At.x)
        runBlock();
  forgetRecentRegions();
  return Now.Error;
}

void sim::forgetRecentRegions() { Now.Recent = {}; }

llvm::ArrayRef<HostFunction> sim::threadFunctions() {
  static const HostFunction Table[] = {
      {"access", reinterpret_cast<void *>(&sim::access)},
      {"register", reinterpret_cast<void *>(&readRegister)},
      {"barrier", reinterpret_cast<void *>(&barrier)},
      {"warp", reinterpret_cast<void *>(&warp)},
  };
  return Table;
}
