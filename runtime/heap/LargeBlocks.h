//===- LargeBlocks.h - The blocks that can stay on a device -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_LARGEBLOCKS_H
#define FERRY_RUNTIME_HEAP_LARGEBLOCKS_H

#include "runtime/format/GuardedPages.h"
#include "runtime/heap/System.h"

namespace ferry::heap {

/// Whether a block of \p Size bytes gets whole pages of its own.
inline bool getsOwnPages(size_t Size) {
  return Size >= format::MinResidentSize && Size < AddressLimit;
}

/// Gets such a block from the next allocator. It is not recorded yet.
void *allocateOwnPages(size_t Size, size_t Alignment, bool Zeroed);
/// Gives a block that \p Caller has allocated and freed before, and whose pages
/// are still guarded, or null.
void *reuseScratch(size_t Size, bool Zeroed, const void *Caller);
/// The program frees \p Block, which the table has forgotten.
/// \returns false if it is kept for reuseScratch(), and must not be freed.
bool releaseOwnPages(Range Block);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_LARGEBLOCKS_H
