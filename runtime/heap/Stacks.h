//===- Stacks.h - The stacks of threads -------------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_STACKS_H
#define FERRY_RUNTIME_HEAP_STACKS_H

#include "runtime/heap/System.h"

#include <optional>

namespace ferry::heap {

/// Finds \p At in the frames of the calling thread from \p Frame upwards.
std::optional<HostExtent> findInOwnFrames(Address At, Address Frame);

/// Finds \p At in the stack of any live thread. In that of the calling thread,
/// what lies below \p Frame is Freed.
std::optional<HostExtent> findInStacks(Address At, Address Frame);

bool isInEndedStack(Address At);

/// Ends each thread but the caller, which is all that a child of fork has.
void endOtherThreads();

Lock &stacksLock();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_STACKS_H
