//===- Pins.cpp - Memory that a call or a library is using ----------------===//

#include "runtime/heap/Pins.h"
#include "runtime/heap/Guards.h"
#include "runtime/heap/ThreadState.h"

#include <algorithm>

using namespace ferry::heap;
using ferry::format::PageRange;

/// A pin is free while its End is zero, and counts while its Begin is not.
struct alignas(64) ferry::heap::Pin {
  std::atomic<Address> Begin, End;
  std::atomic<uint64_t> Tag;
};

static constexpr size_t PinCount = 16384;
static Pin Pins[PinCount];
/// No pin from this index on has ever been taken.
static std::atomic<size_t> Used;
static std::atomic<size_t> Missing, Kept;

Pin *ferry::heap::pin(Range Bytes) {
  auto Take = [&](size_t Index) {
    Address Free = 0;
    if (Pins[Index].End.load(std::memory_order_relaxed) ||
        !Pins[Index].End.compare_exchange_strong(Free, Bytes.End))
      return false;
    for (size_t Before = Used;
         Before <= Index && !Used.compare_exchange_weak(Before, Index + 1);)
      continue;
    Pins[Index].Begin = Bytes.Begin;
    return true;
  };
  // Threads that do I/O at once should not share a cache line.
  size_t &Own = ThisThread.LastPin;
  if (Take(Own))
    return &Pins[Own];
  for (size_t Index = 0; Index < PinCount; ++Index)
    if (Take(Index))
      return &Pins[Own = Index];
  ++Missing;
  return nullptr;
}

void ferry::heap::unpin(Pin *Taken) {
  if (!Taken) {
    --Missing;
    return;
  }
  Taken->Begin.store(0, std::memory_order_release);
  Taken->End.store(0, std::memory_order_release);
}

void ferry::heap::widenPin(Pin *Taken, Range Bytes) {
  if (!Taken)
    return;
  Taken->End = std::max<Address>(Taken->End, Bytes.End);
  Taken->Begin = std::min<Address>(Taken->Begin, Bytes.Begin);
}

template <typename Function> static void unpinIf(Function Test) {
  for (size_t Index = 0; Kept && Index < Used; ++Index)
    if (uint64_t Tag = Pins[Index].Tag;
        Tag && Test(Pins[Index], Tag) &&
        Pins[Index].Tag.compare_exchange_strong(Tag, 0)) {
      unpin(&Pins[Index]);
      --Kept;
    }
}

void ferry::heap::keepPin(Pin *Taken, uint64_t Tag) {
  if (!Taken)
    return;
  // A loop may hand over the same bytes again and again.
  if (Tag == NeverUnpinned)
    unpinIf([&](const Pin &Old, uint64_t OldTag) {
      return OldTag == Tag && Old.Begin >= Taken->Begin &&
             Old.End <= Taken->End;
    });
  ++Kept;
  Taken->Tag = Tag;
}

bool ferry::heap::anyKeptPins() { return Kept; }

void ferry::heap::unpinAll(uint64_t Tag) {
  unpinIf([&](const Pin &, uint64_t Own) { return Own == Tag; });
}

void ferry::heap::unpinFreed(Range Block) {
  unpinIf([&](const Pin &Each, uint64_t) {
    return Each.Begin >= Block.Begin && Each.End <= Block.End;
  });
}

void ferry_heap_visit_pins(PageRange Within, void (*Visit)(void *, PageRange),
                           void *Argument) {
  if (Missing)
    return Visit(Argument, Within);
  for (size_t Index = 0; Index < Used; ++Index) {
    const Address Begin = Pins[Index].Begin;
    const Range Shared = {
        std::max(alignDown(Begin, PageSize), addressOf(Within.Begin)),
        std::min(alignUp(Pins[Index].End, PageSize), addressOf(Within.End))};
    if (Begin && Shared.Begin < Shared.End)
      Visit(Argument, pageRange(Shared));
  }
}
