//===- Barriers.cpp - The sixteen barriers of a block ---------------------===//
//
// As on a GPU, a barrier counts warps. A warp arrives once each of its threads
// that has not ended is there.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Threads.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ferry;
using namespace ferry::sim;
using llvm::formatv;

uint32_t sim::barrier(uint32_t Id, uint32_t Count, uint32_t Kind, uint32_t Vote,
                      SiteId Site) {
  Thread &T = *Now.Current;
  T.Site = Site;
  if (Id >= BarriersPerBlock)
    stop(cudaErrorIllegalInstruction,
         formatv("uses barrier {0}, but a block has only {1}", Id,
                 BarriersPerBlock));
  if (Kind & BarrierCounted && Count % WarpSize)
    stop(cudaErrorIllegalInstruction,
         formatv("uses a barrier for {0} threads, which is not a whole number "
                 "of warps",
                 Count));
  T.BarrierId = Id;
  T.BarrierCount = Count;
  T.BarrierKind = Count ? Kind : Kind & ~BarrierCounted;
  T.Value = Vote;
  giveWay(Thread::AtBarrier);
  return T.Result;
}

static void releaseIfComplete(Block &In, uint32_t Id) {
  Barrier &B = In.Barriers[Id];
  if (!B.Arrived ||
      B.Arrived < (B.Counted ? B.Expected : In.LiveWarps * WarpSize))
    return;
  llvm::SmallVector<Thread *, MostThreadsPerBlock> Waiting;
  uint32_t Votes = 0;
  for (Thread &T : In.Threads) {
    if (T.Is == Thread::Arrived && T.BarrierId == Id) {
      Waiting.push_back(&T);
      Votes += T.Value;
    }
  }
  for (Thread *T : Waiting) {
    T->Result = Votes;
    T->Is = Thread::Ready;
  }
  races::passBarrier(In, Waiting, /*ForAll=*/!B.Counted);
  B = {};
}

/// The optimizer merges two calls into one without a line, but never makes two
/// lines of one.
static bool areAtOnePlace(const Thread &A, const Thread &B) {
  return A.Site == B.Site && A.Calls == B.Calls;
}

/// CUDA leaves this undefined, but a GPU takes the two for one barrier.
static void warnOfTwoPlaces(const Thread &T, const Thread &Other) {
  static auto &Said = *new llvm::DenseSet<std::pair<SiteId, SiteId>>;
  if (Said.insert(std::minmax(T.Site, Other.Site)).second)
    report(T, "warning: its block's warps meet at different __syncthreads()",
           "\n  The other is in " + describePlace(Other));
}

bool sim::arriveAtBarrier(Warp Lanes) {
  const Thread *Leader = nullptr;
  for (const Thread &T : Lanes) {
    if (T.Is == Thread::Ended)
      continue;
    if (T.Is != Thread::AtBarrier ||
        (Leader && T.BarrierId != Leader->BarrierId))
      return false;
    if (Leader && T.BarrierKind & Leader->BarrierKind & BarrierAligned &&
        !areAtOnePlace(T, *Leader)) {
      report(T, "the threads of one warp wait at different barriers",
             "\n  The other is in " + describePlace(*Leader));
      Now.Error = cudaErrorLaunchFailure;
      return false;
    }
    Leader = Leader ? Leader : &T;
  }

  Barrier &B = Leader->In->Barriers[Leader->BarrierId];
  B.Arrived += WarpSize;
  B.Expected = Leader->BarrierCount;
  B.Counted = Leader->BarrierKind & BarrierCounted;
  if (Leader->BarrierKind == (BarrierWaits | BarrierAligned) &&
      !Leader->BarrierId) {
    if (!B.First)
      B.First = Leader;
    else if (!areAtOnePlace(*Leader, *B.First))
      warnOfTwoPlaces(*Leader, *B.First);
  }
  for (Thread &T : Lanes) {
    if (T.Is == Thread::Ended)
      continue;
    T.Is = T.BarrierKind & BarrierWaits ? Thread::Arrived : Thread::Ready;
    races::arrive(T);
  }
  releaseIfComplete(*Leader->In, Leader->BarrierId);
  return true;
}

void sim::leaveBarriers(Block &In) {
  --In.LiveWarps;
  for (uint32_t Id = 0; Id < BarriersPerBlock; ++Id)
    releaseIfComplete(In, Id);
}

static std::string describeWait(const Thread &T) {
  if (T.Is == Thread::AtWarp)
    return formatv("a warp operation with the mask {0:x8}", T.Mask);
  if (!(T.BarrierKind & BarrierCounted))
    return formatv("barrier {0}", T.BarrierId);
  return formatv("barrier {0}, for {1} threads", T.BarrierId, T.BarrierCount);
}

void sim::reportDeadlock(const Block &In) {
  auto IsLive = [](const Thread &T) { return T.Is != Thread::Ended; };
  const Thread &First = *llvm::find_if(In.Threads, IsLive);
  auto Other = llvm::find_if(In.Threads, [&](const Thread &T) {
    return IsLive(T) &&
           (describeWait(T) != describeWait(First) || !areAtOnePlace(T, First));
  });
  if (Other == In.Threads.end())
    report(First, "waits at " + describeWait(First) + ", but too few come", "");
  else
    report(First,
           "the threads wait for each other, at different barriers or warp "
           "operations; this one is at " +
               describeWait(First),
           "\n  Another is at " + describeWait(*Other) + ", in " +
               describePlace(*Other));
  Now.Error = cudaErrorLaunchFailure;
}
