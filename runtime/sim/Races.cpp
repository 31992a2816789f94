//===- Races.cpp - Find data races ----------------------------------------===//
//
// Two accesses race if they are by different threads, one changes the bytes,
// one is plain, and nothing orders them. A store of the value that is there
// already changes nothing, so any number of threads can set one flag.
//
// A vector clock would need an entry for each thread of the grid. Instead there
// is one clock, and a thread keeps horizons: the times before which it has
// synchronized with the others. A barrier, a warp operation, and a strong read
// after anyone's release each move a horizon. That takes more accesses for
// ordered than really are, so it can miss a race, but does not invent one.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Races.h"

#include "runtime/sim/Faults.h"
#include "runtime/sim/Threads.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace ferry;
using namespace ferry::sim;
using races::Watch;

namespace {

/// In the flags of ShadowCell::PlainWrite: other threads have stored the same
/// value meanwhile, and a read may be of its own thread's store. In Others: it
/// was such a store. It takes the place of a flag that is not among those kept.
constexpr unsigned AccessRepeated = AccessGlobal;

constexpr unsigned KeptFlags = AccessWrite | AccessStrong | AccessCompare;

struct Access {
  const Region *In = nullptr;
  const char *Pointer = nullptr;
  size_t Size = 0;
  unsigned Flags = 0;
  Watch What = Watch::Nothing;
};

enum class Policy : uint8_t { Warn, Error, Off };

Policy askedPolicy() {
  const char *Asked = std::getenv("FERRY_SIM_RACES");
  if (!Asked || llvm::StringRef(Asked) == "warn")
    return Policy::Warn;
  if (llvm::StringRef(Asked) == "error")
    return Policy::Error;
  if (llvm::StringRef(Asked) == "off")
    return Policy::Off;
  die(llvm::Twine("FERRY_SIM_RACES is '") + Asked +
      "', but must be warn, error or off");
}

struct Detector {
  const Policy OnRace = askedPolicy();
  Time Clock = 1, LastRelease = 0;
  Shadow WrittenBack;
  /// The write that is under way, and the bytes that it replaces.
  Access Write;
  llvm::SmallVector<char> Before;
  /// The kernels and pairs of sites that have been reported.
  llvm::DenseSet<std::tuple<void *, SiteId, SiteId>> Said;
};

Detector &State = *new Detector;

uint32_t numberOf(const Thread &T) {
  return T.In->Number * MostThreadsPerBlock + T.Index;
}

bool isOrdered(const PastAccess &Past, const Thread &T, Watch What) {
  const Block &B = *T.In;
  uint32_t Apart = Past.By ^ numberOf(T);
  // A block inherits the cells of shared memory from an earlier one.
  if (!Apart || !Past.At || (What == Watch::Shared && Past.At < B.Order.Start))
    return true;
  if (Apart >= MostThreadsPerBlock)
    return Past.At < T.Order.Horizon;
  if (Past.At < B.Order.Barrier)
    return true;
  return Past.At < B.Threads[Past.By % MostThreadsPerBlock].Order.Published &&
         (Past.At < T.Order.Horizon ||
          (Apart < WarpSize && Past.At < T.Order.WarpHorizon));
}

bool conflict(unsigned A, unsigned B, Watch What) {
  auto IsPlainWrite = [](unsigned Flags) {
    return (Flags & (AccessWrite | AccessStrong)) == AccessWrite;
  };
  if (IsPlainWrite(A) || IsPlainWrite(B))
    return true;
  // A loop around a compare-and-swap often starts with a plain read.
  return What == Watch::Shared && (A | B) & AccessWrite &&
         !(A & AccessStrong && B & AccessStrong) && !((A | B) & AccessCompare);
}

void reportRace(const Access &Made, size_t Offset, const PastAccess &Past) {
  const Thread &T = *Now.Current;
  // CUB lets all lanes that have no item store to one slot, which none reads.
  if (Made.Flags & AccessWrite && T.Site == Past.Site &&
      fileOf(T.Site).contains("/cub/"))
    return;
  const bool Fails = State.OnRace == Policy::Error;
  auto [Low, High] = std::minmax(T.Site, Past.Site);
  if (!State.Said
           .insert({reinterpret_cast<void *>(Now.Launch->Entry), Low, High})
           .second &&
      !Fails)
    return;
  std::string What = llvm::formatv(
      "{0}data race: {1} {2}",
      Fails ? "" : "warning: ", Made.Flags & AccessWrite ? "writes" : "reads",
      describeByte(*Made.In, Made.Pointer + Offset));
  std::string Notes = llvm::formatv(
      "\n  {0} It was {1} by {2}{3}",
      Made.What == Watch::Shared ? "No barrier stands between the accesses."
                                 : "Nothing orders the accesses.",
      Past.Flags & (AccessWrite | AccessRepeated) ? "written" : "read",
      describeThread(Past.By / MostThreadsPerBlock,
                     Past.By % MostThreadsPerBlock),
      describeSites(Past.Site));
  if (Fails)
    stop(cudaErrorLaunchFailure, What, Notes);
  report(T, What, Notes);
}

/// Compares an access with those in \p Cell, and notes it there.
void check(ShadowCell &Cell, const Access &Made, size_t Offset, size_t Width,
           bool Changes) {
  const Thread &T = *Now.Current;
  const unsigned Flags =
      Made.Flags & (Changes ? KeptFlags : KeptFlags & ~AccessWrite);
  const bool Repeats = Made.Flags & AccessWrite && !Changes;
  auto IsOpen = [&](const PastAccess &Past) {
    // Among narrow values, an atomic may be a widened one for a neighbour.
    return !isOrdered(Past, T, Made.What) &&
           (Width == sizeof(uint32_t) ||
            !((Past.Flags | Flags) & AccessAtomic));
  };
  if (IsOpen(Cell.PlainWrite)) {
    if (Repeats)
      Cell.PlainWrite.Flags |= AccessRepeated;
    else if (Changes || !(Cell.PlainWrite.Flags & AccessRepeated))
      reportRace(Made, Offset, Cell.PlainWrite);
  }
  if (!Repeats)
    for (const PastAccess &Past : Cell.Others)
      if ((Past.Flags | Flags) & AccessWrite &&
          conflict(Past.Flags, Flags, Made.What) && IsOpen(Past))
        reportRace(Made, Offset, Past);

  const PastAccess Own = {State.Clock, Flags | (Repeats ? AccessRepeated : 0),
                          T.Site, numberOf(T)};
  if (Changes && !(Flags & AccessStrong)) {
    Cell = {Own, {}};
    return;
  }
  // The older place goes to what is more likely to stay unordered.
  auto &[Newer, Older] = Cell.Others;
  if (IsOpen(Newer) && ((Newer.By ^ Own.By) >= WarpSize || !IsOpen(Older)))
    Older = Newer;
  Newer = Own;
}

Shadow &shadowFor(Watch What) {
  return What == Watch::Shared ? Now.Current->In->Order.Shared
                               : State.WrittenBack;
}

Time latestHorizon(llvm::ArrayRef<Thread *> Threads) {
  Time Latest = 0;
  for (const Thread *T : Threads)
    Latest = std::max(Latest, T->Order.Horizon);
  return Latest;
}

} // namespace

void races::startBlock(Block &Started) { Started.Order.Start = ++State.Clock; }

void races::endLaunch() {
  State.WrittenBack.clear();
  State.Write = {};
}

void races::arrive(Thread &AtBarrier) {
  AtBarrier.Order.Published = ++State.Clock;
}

void races::passBarrier(Block &In, llvm::ArrayRef<Thread *> Waiting,
                        bool ForAll) {
  Time Passed = ++State.Clock;
  if (ForAll)
    In.Order.Barrier = Passed;
  Time Horizon = ForAll ? latestHorizon(Waiting) : Passed;
  for (Thread *T : Waiting)
    T->Order.Horizon = Horizon;
}

void races::passWarpOperation(llvm::ArrayRef<Thread *> Group) {
  Time Passed = ++State.Clock, Horizon = latestHorizon(Group);
  for (Thread *T : Group) {
    T->Order.Horizon = Horizon;
    T->Order.WarpHorizon = T->Order.Published = Passed;
  }
}

void races::fence() {
  ThreadOrder &Order = Now.Current->Order;
  Order.Fenced = true;
  Order.Horizon = std::max(Order.Horizon, Order.Seen);
}

void races::access(const Region &In, const char *Pointer, size_t Size,
                   unsigned Flags, Watch What) {
  ThreadOrder &Order = Now.Current->Order;
  if (Flags & AccessMaySpin) {
    Order.Seen = State.LastRelease;
    if (!(Flags & AccessOnlyRelease))
      Order.Horizon = std::max(Order.Horizon, Order.Seen);
  }
  if (State.OnRace == Policy::Off)
    What = Watch::Nothing;
  const Access Made = {&In, Pointer, Size, Flags, What};
  if (Flags & AccessWrite) {
    State.Write = Made;
    State.Before.assign(In.bytesOf(Pointer), In.bytesOf(Pointer) + Size);
  } else if (What != Watch::Nothing) {
    shadowFor(What).forEach(
        Pointer, Size, [&](ShadowCell &Cell, size_t Offset, size_t Width) {
          check(Cell, Made, Offset, Width, /*Changes=*/false);
        });
  }
}

void races::stored() {
  const Access Made = std::exchange(State.Write, {});
  if (!Made.In)
    return;
  const char *After = Made.In->bytesOf(Made.Pointer);
  if (std::memcmp(After, State.Before.data(), Made.Size) != 0)
    Now.Current->Spins = 0;
  if (Made.What != Watch::Nothing) {
    shadowFor(Made.What).forEach(
        Made.Pointer, Made.Size,
        [&](ShadowCell &Cell, size_t Offset, size_t Width) {
          check(Cell, Made, Offset, Width,
                std::memcmp(After + Offset, &State.Before[Offset], Width) != 0);
        });
  }
  ThreadOrder &Order = Now.Current->Order;
  if (Made.Flags & AccessRelease || (Made.Flags & AccessStrong && Order.Fenced))
    State.LastRelease = Order.Published = ++State.Clock;
}
