//===- Execution.cpp - Run a grid -----------------------------------------===//
//
// Each thread is a fiber, and runs until it ends, meets others at a barrier or
// a warp operation, or seems to wait for another's write. A fiber that ends
// hands its stack to the next, so a kernel without barriers needs only one.
//
// Blocks start in order, and usually each ends before the next one starts. But
// a block that keeps spinning may be waiting for a later one, so the next block
// then joins it, and they take turns.
//
// The fibers are Boost.Context's fcontext_t. Its fiber class unwinds the stack
// of an abandoned fiber, which compiled device code does not allow.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Threads.h"

#include "runtime/sim/Modules.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <boost/context/detail/fcontext.hpp>
#include <chrono>
#include <sys/mman.h>

using namespace ferry;
using namespace ferry::sim;
namespace fiber = boost::context::detail;

Run &sim::Now = *new Run;

namespace {

/// What the simulator's own functions need of a thread's stack.
constexpr size_t StackReserve = size_t(128) << 10;
constexpr size_t GuardSize = 4096;
/// A thread gives way after this many reads that could be a wait.
constexpr unsigned SpinsPerTurn = 64;
/// It does so after this many accesses of any kind.
constexpr unsigned AccessesPerTurn = 1 << 14;
/// After a block has spun for this many turns, the next one starts.
constexpr unsigned TurnsAlone = 8;
/// Each has a stack, which takes two of the process's 65,530 mappings.
constexpr size_t MostResidentThreads = 16384;
/// A kernel in which nothing else happens for this long is taken to hang.
constexpr std::chrono::seconds LongestSpin(20);

fiber::fcontext_t Scheduler = nullptr;
std::vector<char *> &FreeStacks = *new std::vector<char *>;

[[noreturn]] void endThread() {
  giveWay(Thread::Ended);
  llvm_unreachable("a thread that has ended is not resumed");
}

void threadMain(fiber::transfer_t From) {
  Scheduler = From.fctx;
  Now.Launch->Entry(Now.Launch->Arguments);
  endThread();
}

/// \returns the top of a stack, or null.
char *takeStack() {
  if (!FreeStacks.empty()) {
    char *Top = FreeStacks.back();
    FreeStacks.pop_back();
    return Top;
  }
  void *Bottom = mmap(nullptr, GuardSize + StackSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Bottom == MAP_FAILED || mprotect(Bottom, GuardSize, PROT_NONE))
    return nullptr;
  return static_cast<char *>(Bottom) + GuardSize + StackSize;
}

void resume(Thread &T) {
  if (!T.StackTop) {
    char *Top = takeStack();
    if (!Top) {
      report(T, "the host has no memory for another thread's stack", "");
      Now.Error = cudaErrorLaunchOutOfResources;
      return;
    }
    T.StackTop = Top;
    T.Context = fiber::make_fcontext(Top, StackSize, threadMain);
  }
  Now.Current = &T;
  T.Context = fiber::jump_fcontext(T.Context, nullptr).fctx;
  Now.Current = nullptr;
  if (T.Is == Thread::Ended)
    FreeStacks.push_back(std::exchange(T.StackTop, nullptr));
}

/// What happened in a turn.
struct Turn {
  bool Progress = false;
  const Thread *Spinner = nullptr;
};

bool canRun(const Thread &T) { return T.Is <= Thread::Preempted; }

/// The last step that may be taken now. It is the lowest, so that lanes
/// reconverge, unless those at the lowest seem to wait for the others.
uint64_t stepToTake(Warp Lanes) {
  uint64_t Lowest = UINT64_MAX, Highest = 0;
  for (const Thread &T : llvm::make_filter_range(Lanes, canRun)) {
    Lowest = std::min(Lowest, T.Step);
    Highest = std::max(Highest, T.Step);
  }
  if (!Highest)
    return 0;
  bool Stuck = false;
  for (Thread &T : llvm::make_filter_range(Lanes, canRun)) {
    if (Lowest == Highest)
      T.Stalls = 0;
    else if (T.Is != Thread::Ready)
      Stuck |= ++T.Stalls > 1;
  }
  return Stuck ? Highest : Lowest;
}

/// Runs a warp until it ends, spins, or waits for other warps.
void runWarp(Warp Lanes, Turn &Outcome) {
  for (bool Again = true; Again;) {
    bool Ran = false, Spun = false, Live = false;
    const uint64_t Step = stepToTake(Lanes);
    Again = false;
    for (Thread &T : Lanes) {
      if (canRun(T) && T.Step <= Step) {
        resume(T);
        if (Now.Error)
          return;
        Ran = true;
        Outcome.Progress |= T.Is > Thread::Spinning;
        if (T.Is == Thread::Spinning || T.Is == Thread::Preempted)
          Spun = true, Outcome.Spinner = &T;
      }
      Again |= T.Is == Thread::Ready;
      Live |= T.Is != Thread::Ended;
    }
    if (!Ran)
      return;
    if (!Live)
      return leaveBarriers(*Lanes.front().In);
    if (!releaseWarp(Lanes))
      arriveAtBarrier(Lanes);
    else
      Again = true;
    Again &= !Spun;
  }
}

Turn runBlock(Block &B) {
  Turn Outcome;
  for (size_t First = 0; First < B.Threads.size() && !Now.Error;
       First += WarpSize)
    runWarp(Warp(B.Threads).drop_front(First).take_front(WarpSize), Outcome);
  B.SpinningTurns += Outcome.Spinner != nullptr;
  if (!Outcome.Progress && !Outcome.Spinner && !Now.Error)
    reportDeadlock(B);
  return Outcome;
}

void startBlock(Block &B, uint64_t Number) {
  B.Number = Number;
  B.Index = indexIn(Now.Launch->Blocks, Number);
  B.Threads.assign(countOf(Now.Launch->Threads), {});
  for (auto [Index, T] : llvm::enumerate(B.Threads)) {
    T.Index = Index;
    T.In = &B;
  }
  B.LiveWarps = llvm::divideCeil(B.Threads.size(), WarpSize);
  B.SpinningTurns = 0;
  B.Barriers = {};
  B.Shared.clear();
  races::startBlock(B);
}

void reportHang(const Thread &Spinner, bool BlocksWait) {
  report(Spinner,
         llvm::formatv("has waited for {0} seconds", LongestSpin.count()),
         BlocksWait
             ? llvm::formatv("\n  It may be waiting for a block that has not "
                             "started, but the simulator holds only {0} blocks "
                             "of this size at once.",
                             Now.Resident.size())
                   .str()
             : "\n  It may be waiting for the host or for another kernel, but "
               "the simulator runs one of those at a time.");
  Now.Error = cudaErrorNotSupported;
}

void runGrid(const Grid &Launch) {
  using Clock = std::chrono::steady_clock;
  const uint64_t Blocks = countOf(Launch.Blocks);
  const size_t MostResident = MostResidentThreads / countOf(Launch.Threads);
  std::list<Block> &Resident = Now.Resident, Spare;
  Clock::time_point LastProgress = Clock::now();
  for (uint64_t Next = 0; !Now.Error && (Next < Blocks || !Resident.empty());) {
    if (Next < Blocks && Resident.size() < MostResident &&
        (Resident.empty() || Resident.back().SpinningTurns >= TurnsAlone)) {
      if (Spare.empty())
        Spare.emplace_back();
      Resident.splice(Resident.end(), Spare, Spare.begin());
      startBlock(Resident.back(), Next++);
      // Blocks that wait for each other should not each be found out anew.
      if (Resident.size() > 2)
        Resident.back().SpinningTurns = TurnsAlone - 1;
    }
    Turn All;
    for (auto Each = Resident.begin(); Each != Resident.end() && !Now.Error;) {
      auto B = Each++;
      Turn Own = runBlock(*B);
      All = {All.Progress || Own.Progress, Own.Spinner};
      if (!B->LiveWarps)
        Spare.splice(Spare.begin(), Resident, B);
    }
    if (All.Progress)
      LastProgress = Clock::now();
    else if (!Now.Error && Clock::now() - LastProgress > LongestSpin)
      reportHang(*All.Spinner, Next < Blocks);
  }
}

std::vector<SiteId> chainOf(const Thread &T) {
  std::vector<SiteId> Chain = {T.Site};
  Chain.insert(Chain.end(), T.Calls.rbegin(), T.Calls.rend());
  return Chain;
}

/// Comes before each call.
void enter(SiteId Site) {
  Thread &T = *Now.Current;
  T.Calls.push_back(Site);
  T.Site = NoSite;
  if (__builtin_frame_address(0) < T.StackTop - StackSize + StackReserve)
    stop(cudaErrorIllegalAddress, "has overflowed its stack");
}

void leave() { Now.Current->Calls.pop_back(); }

void step(uint32_t Number) {
  Thread &T = *Now.Current;
  T.Step = uint64_t(UINT32_MAX - T.Calls.size()) << 32 | Number;
  giveWay(Thread::Ready);
  T.Step = 0;
}

void checkCallee(const void *Callee) {
  if (!isDeviceFunction(Callee, Now.Launch->Device))
    stop(cudaErrorInvalidPc,
         llvm::formatv("calls {0}, which is not a function of this device",
                       Callee),
         Callee ? "\n  An address that host code has taken is that of the "
                  "host's version of the function."
                : "");
}

} // namespace

void sim::giveWay(Thread::State Next) {
  Now.Current->Is = Next;
  Scheduler = fiber::jump_fcontext(Scheduler, nullptr).fctx;
}

void sim::maySpin() {
  if (++Now.Current->Spins % SpinsPerTurn)
    return countAccess();
  Now.Current->Accesses = 0;
  giveWay(Thread::Spinning);
}

void sim::countAccess() {
  if (++Now.Current->Accesses % AccessesPerTurn == 0)
    giveWay(Thread::Preempted);
}

dim3 sim::indexIn(dim3 Shape, uint64_t Number) {
  return {unsigned(Number % Shape.x), unsigned(Number / Shape.x % Shape.y),
          unsigned(Number / Shape.x / Shape.y)};
}

std::string sim::describeThread(uint64_t BlockNumber, unsigned Index) {
  dim3 B = indexIn(Now.Launch->Blocks, BlockNumber);
  dim3 T = indexIn(Now.Launch->Threads, Index);
  return llvm::formatv("block: [{0},{1},{2}], thread: [{3},{4},{5}]", B.x, B.y,
                       B.z, T.x, T.y, T.z);
}

std::string sim::describeThread() {
  return describeThread(Now.Current->In->Number, Now.Current->Index);
}

std::string sim::describePlace(const Thread &T) {
  return describeThread(T.In->Number, T.Index) + describeSites(chainOf(T));
}

void sim::report(const Thread &T, const std::string &What,
                 const std::string &Notes) {
  say("kernel '" + Now.Launch->KernelName + "', " +
      describeThread(T.In->Number, T.Index) + ": " + What +
      describeSites(chainOf(T)) + Notes);
}

bool sim::isInKernel() { return Now.Current; }

std::vector<SiteId> sim::callChain() { return chainOf(*Now.Current); }

void sim::stop(cudaError_t Error, const std::string &What,
               const std::string &Notes) {
  if (!What.empty())
    report(*Now.Current, What, Notes);
  Now.Error = Error;
  endThread();
}

void sim::trap() {
  stop(cudaErrorLaunchFailure, "has trapped",
       Now.WantsWorkspace && !Now.Launch->Workspace
           ? "\n  A kernel that synchronizes its grid needs "
             "cudaLaunchCooperativeKernel."
           : "");
}

cudaError_t sim::execute(const Grid &Launch) {
  Now.Launch = &Launch;
  Now.Error = cudaSuccess;
  Now.WantsWorkspace = false;
  runGrid(Launch);
  for (const Block &B : Now.Resident)
    for (const Thread &T : B.Threads)
      if (T.StackTop)
        FreeStacks.push_back(T.StackTop);
  Now.Resident.clear();
  races::endLaunch();
  forgetRecentRegions();
  return Now.Error;
}

llvm::ArrayRef<HostFunction> sim::threadFunctions() {
  static const HostFunction Table[] = {
      {"access", sim::access},
      {"access_local", accessLocal},
      {"stored", races::stored},
      {"fence", races::fence},
      {"is_in_space", isInSpace},
      {"register", readRegister},
      {"barrier", barrier},
      {"warp", warp},
      {"enter", enter},
      {"leave", leave},
      {"step", step},
      {"check_callee", checkCallee},
      {"exit", endThread},
      {"nanosleep", maySpin},
  };
  return Table;
}
