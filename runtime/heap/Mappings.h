//===- Mappings.h - What the program has mapped -----------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_MAPPINGS_H
#define FERRY_RUNTIME_HEAP_MAPPINGS_H

#include "runtime/heap/System.h"

#include <optional>

namespace ferry::heap {

/// The readable part of the anonymous mapping that \p At is in or ends.
std::optional<HostExtent> findMapping(Address At);

/// What the program's calls say of an address where nothing live was found. It
/// is Unknown in a file or a reservation, and Freed after munmap.
std::optional<HostExtent> findOtherMapping(Address At);

/// Notes that \p Bytes now hold memory that is to stay unknown. What was
/// unmapped there is still Freed, though it can be read again.
void noteIgnoredMemory(Range Bytes);

/// Unmaps what is left of the \p Pages that were retired at \p Time.
void finishUnmapping(Range Pages, uint64_t Time);

Lock &mappingsLock();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_MAPPINGS_H
