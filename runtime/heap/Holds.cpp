//===- Holds.cpp - Keeping freed memory readable for a launch -------------===//

#include "runtime/heap/Holds.h"
#include "runtime/heap/BlockTable.h"
#include "runtime/heap/Mappings.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/RangeMap.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <utility>

using namespace ferry::heap;

struct ferry::heap::Retired {
  Retired *Older;
  Range Bytes;
  /// When the pages were unmapped, or zero for a block.
  uint64_t Time;
};

HoldState ferry::heap::Holds;

/// No other lock is taken, and the allocator is not called, while it is held.
static Lock ListLock;
static NodePool Pool;
/// What was retired since the last change of phase, and before it.
static Retired *Recent, *Earlier;
/// This counts the changes of phase. It is never zero, as a new Region's is.
static std::atomic<uint64_t> Generation = 1;
static std::atomic<size_t> RetiredBytes;

Lock &ferry::heap::holdsLock() { return ListLock; }

static bool phaseOf(uint64_t Word) { return Word & HoldState::Phase; }
static uint64_t oneHolder(bool Phase) {
  return uint64_t(1) << (Phase ? HoldState::CountBits : 0);
}
static uint64_t holdersOf(uint64_t Word, bool Phase) {
  return Word / oneHolder(Phase) % (uint64_t(1) << HoldState::CountBits);
}

static void giveBack(const Retired &Memory) {
  ScopedValue KeepError(errno, 0);
  if (Memory.Time)
    finishUnmapping(Memory.Bytes, Memory.Time);
  else
    Next.Free(pointerTo(Memory.Bytes.Begin));
}

/// Takes a list that no holder can be reading, or returns null.
static Retired *takeExpired() {
  for (;;) {
    uint64_t Word = Holds.Word;
    if (holdersOf(Word, !phaseOf(Word)))
      return nullptr;
    if (Earlier)
      return std::exchange(Earlier, nullptr);
    if (!Recent) {
      Holds.Word &= ~HoldState::HasRetired;
      return nullptr;
    }
    Earlier = std::exchange(Recent, nullptr);
    ++Generation;
    Holds.Word ^= HoldState::Phase;
  }
}

/// Gives back what has expired. Two rounds empty both lists, and a thread that
/// retires more meanwhile calls this function itself.
[[gnu::noinline]] static void collect() {
  for (int Round = 0; Round < 2; ++Round) {
    Retired *List = nullptr;
    if (Lock::Guard Held(ListLock); Held)
      List = takeExpired();
    if (!List)
      return;
    for (const Retired *Memory = List; Memory; Memory = Memory->Older) {
      giveBack(*Memory);
      RetiredBytes -= Memory->Bytes.size();
    }
    if (Lock::Guard Held(ListLock); Held)
      while (List)
        Pool.give(std::exchange(List, List->Older));
  }
}

/// The caller has the lock. \returns null if there is no memory for the entry.
static Retired *append(Range Bytes, uint64_t Time) {
  static_assert(sizeof(Retired) <= NodePool::NodeSize);
  if (!Pool.reserve(1))
    return nullptr;
  Recent = new (Pool.take()) Retired{Recent, Bytes, Time};
  RetiredBytes += Bytes.size();
  Holds.Word |= HoldState::HasRetired;
  return Recent;
}

static void retire(Range Bytes, uint64_t Time) {
  bool Listed = false;
  if (Lock::Guard Held(ListLock); Held)
    Listed = append(Bytes, Time);
  if (Listed)
    collect();
  else
    giveBack({nullptr, Bytes, Time});
}

bool ferry::heap::shouldDiscard(size_t Size) {
  constexpr size_t Budget = size_t(64) << 20;
  return RetiredBytes + Size > Budget;
}

void ferry::heap::retireBlock(Range Block) {
  if (Block.size() < LargeSize)
    return retireSmallBlock(pointerTo(Block.Begin));
  if (shouldDiscard(Block.size()))
    discardPages(Block);
  retire(Block, 0);
}

void ferry::heap::retirePages(Range Pages, uint64_t Time) {
  retire(Pages, Time);
}

/// Whether glibc has mapped \p Block by itself, which a bit in its header says.
static bool hasOwnMapping(const void *Block) {
  constexpr size_t IsMapped = 2;
  return static_cast<const size_t *>(Block)[-1] & IsMapped;
}

// Retiring each small block would slow a thread that frees many, and is not
// needed. glibc shrinks a heap only from the top, and no region has two heaps.
// So the highest block that was freed in a region pins all those below it.
void ferry::heap::retireSmallBlock(void *Block) noexcept {
  // Other allocators keep the pages of small blocks mapped.
  if (!Next.AllocatorIsGlibc)
    return Next.Free(Block);
  Address At = addressOf(Block);
  if (hasOwnMapping(Block))
    return retire({At, At}, 0);

  Region &In = *regionOf(At);
  auto RankOfBlock = [&] {
    return Generation * Region::Size + At % Region::Size;
  };
  // A pin of this generation outlasts each hold that has found the block.
  if (RankOfBlock() < In.PinRank)
    return Next.Free(Block);
  Address Unpinned = At;
  if (Lock::Guard Held(ListLock); Held && RankOfBlock() > In.PinRank) {
    if (In.PinRank / Region::Size == Generation) {
      Unpinned = std::exchange(In.Pin->Bytes, Range{At, At}).Begin;
      In.PinRank = RankOfBlock();
    } else if (Retired *Pin = append({At, At}, 0)) {
      Unpinned = 0;
      In.Pin = Pin;
      In.PinRank = RankOfBlock();
    }
  }
  if (Unpinned)
    Next.Free(pointerTo(Unpinned));
  else
    collect();
}

void ferry::heap::endOtherHolds() {
  // What the parent has retired is given back after the child's next hold. The
  // allocator's own fork handler may not have run yet.
  uint64_t Own = ThisThread.HoldDepth ? oneHolder(ThisThread.HoldPhase) : 0;
  Holds.Word = (Holds.Word & ~HoldState::Counts) + Own;
}

void ferry_heap_hold(bool Hold) {
  ThreadState &Thread = ThisThread;
  if (Hold) {
    if (Thread.HoldDepth++)
      return;
    uint64_t Word = Holds.Word.load(std::memory_order_relaxed);
    while (!Holds.Word.compare_exchange_weak(Word,
                                             Word + oneHolder(phaseOf(Word))))
      continue;
    Thread.HoldPhase = phaseOf(Word);
  } else if (Thread.HoldDepth) {
    if (--Thread.HoldDepth)
      return;
    uint64_t Word = Holds.Word -= oneHolder(Thread.HoldPhase);
    if (Word & HoldState::HasRetired && !holdersOf(Word, Thread.HoldPhase))
      collect();
  }
}
