//===- Holds.h - Keeping freed memory readable for a launch -----*- C++ -*-===//
//
// A launch may follow a stale pointer to a block that another thread frees
// before the launch has copied it. So a launch holds memory, and what is freed
// meanwhile is retired: the tables forget it at once, but it is given back only
// when the holds that may have seen it have ended.
//
// Each hold is counted in one of two phases. New holds join the current phase,
// so the other one empties even if holds overlap for ever. Then the memory that
// was retired before the last change of phase is given back, and the phases
// change places.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_HEAP_HOLDS_H
#define FERRY_RUNTIME_HEAP_HOLDS_H

#include "runtime/heap/System.h"

namespace ferry::heap {

/// The two counts of holding threads and two flags share a word, so that a hold
/// joins a phase atomically. No other variable shares its cache line.
struct alignas(64) HoldState {
  static constexpr unsigned CountBits = 31;
  static constexpr uint64_t Counts = (uint64_t(1) << 2 * CountBits) - 1;
  static constexpr uint64_t HasRetired = Counts + 1, Phase = HasRetired << 1;

  std::atomic<uint64_t> Word;
};

[[gnu::visibility("hidden")]] extern HoldState Holds;

/// Whether a thread holds. If not, no holder has found what this thread has
/// removed from a table before the call.
inline bool isHeld() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return Holds.Word.load(std::memory_order_acquire) & HoldState::Counts;
}

/// This is isHeld for free's fast path, where the fence would cost as much as
/// the call. It can miss a hold that begins while the processor has yet to
/// publish this thread's last store.
inline bool seemsHeld() {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return Holds.Word.load(std::memory_order_relaxed) & HoldState::Counts;
}

/// Frees a block that the table has forgotten, once no holder can be reading
/// it. None of these functions waits for a holder.
void retireBlock(Range Block);
void retireSmallBlock(void *Block) noexcept;
/// Calls finishUnmapping once no holder can be reading \p Pages.
void retirePages(Range Pages, uint64_t Time);

/// Whether so much is retired that the contents of \p Size more bytes should be
/// discarded. Then even one long hold piles up only addresses.
bool shouldDiscard(size_t Size);

/// Ends the holds of each thread but the caller, in a child of fork.
void endOtherHolds();

Lock &holdsLock();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_HOLDS_H
