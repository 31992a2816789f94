//===- ParallelCopy.h - memcpy on several threads ---------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_PARALLELCOPY_H
#define FERRY_RUNTIME_MEMORY_PARALLELCOPY_H

#include <cstddef>
#include <functional>

namespace ferry::rt {

/// One core copies memory several times slower than the bus takes it. The
/// helper threads start with the first copy of a megabyte or more.
void parallelCopy(char *To, const char *From, size_t Size);

/// Copies one slice, given its offset and its size.
using SliceCopier = std::function<void(size_t, size_t)>;
/// Has those threads call \p Copy for slices that add up to \p Size bytes.
void copyInSlices(size_t Size, const SliceCopier &Copy);

/// Copies to \p To the bytes of \p After that differ from \p Before, and does
/// not touch the others. Each aligned \p Unit of \p To, which is 1, 2, 4 or 8
/// bytes, is copied whole if any of it differs.
void copyChanges(char *To, const char *Before, const char *After, size_t Size,
                 unsigned Unit);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_PARALLELCOPY_H
