//===- ParallelCopy.h - memcpy on several threads ---------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_MEMORY_PARALLELCOPY_H
#define FERRY_RUNTIME_MEMORY_PARALLELCOPY_H

#include <cstddef>

namespace ferry::rt {

/// One core copies memory several times slower than the bus takes it. The
/// helper threads start with the first copy of a megabyte or more.
void parallelCopy(char *To, const char *From, size_t Size);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_MEMORY_PARALLELCOPY_H
