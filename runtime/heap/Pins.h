//===- Pins.h - Memory that a call or a library is using --------*- C++ -*-===//
//
// A launch must not guard a page while another thread is in `read`, or while an
// MPI request is under way. Such a user first pins its bytes, and then looks at
// the guards. A launch first marks its pages, and then looks at the pins. So
// one of the two sees the other.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_HEAP_PINS_H
#define FERRY_RUNTIME_HEAP_PINS_H

#include "runtime/heap/System.h"

namespace ferry::heap {

struct Pin;

/// It takes no lock. \returns null if all pins are taken, and then all memory
/// counts as pinned until unpin() gets that null.
Pin *pin(Range Bytes);
void unpin(Pin *Taken);
/// Makes \p Taken cover \p Bytes too.
void widenPin(Pin *Taken, Range Bytes);

/// Keeps the pin until unpinAll() gets \p Tag, or its memory is freed. The tag
/// NeverUnpinned is for the latter alone.
void keepPin(Pin *Taken, uint64_t Tag);
constexpr uint64_t NeverUnpinned = ~uint64_t(0);
bool anyKeptPins();
void unpinAll(uint64_t Tag);
void unpinFreed(Range Block);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_PINS_H
