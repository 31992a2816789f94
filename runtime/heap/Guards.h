//===- Guards.h - The pages that libferry_rt has guarded --------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_GUARDS_H
#define FERRY_RUNTIME_HEAP_GUARDS_H

#include "runtime/format/GuardedPages.h"
#include "runtime/heap/System.h"

namespace ferry::heap {

using format::Guard;

/// It is null until the first launch that guards a page, and in a child of
/// fork.
const format::PageOwner *pageOwner();

inline format::PageRange pageRange(Range Bytes) {
  return {pointerTo(Bytes.Begin), pointerTo(Bytes.End)};
}

Guard guardAt(Address At);
/// Whether a page that \p Bytes touch has \p Level or a stricter guard.
bool isGuarded(Range Bytes, Guard Level);

/// Waits until the host may read \p Bytes, or write them. It may be called from
/// a signal handler. One of \p Call and \p Instruction says who asks.
void openPages(Range Bytes, bool Writes, const char *Call,
               const void *Instruction = nullptr);
/// Brings \p Bytes home, and makes the owner forget them.
void evictPages(Range Bytes, const char *Reason);

/// No launch guards a page from one of these calls to the other, and the host
/// can read all its data.
void beginObstacle(const char *Reason);
void endObstacle();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_GUARDS_H
