//===- Protection.h - Pages that the program has protected ------*- C++ -*-===//
//
// A program may put a guard page inside a block or an array, for example below
// the stack of a fiber. Such pages are marked in the regions of the block
// table, where a lookup can read them without a lock. The protection of a
// mapping is kept with the mapping instead.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_HEAP_PROTECTION_H
#define FERRY_RUNTIME_HEAP_PROTECTION_H

#include "runtime/heap/System.h"

#include <optional>

namespace ferry::heap {

/// Notes that mprotect has given \p Pages the flags \p Protection.
void noteProtection(Range Pages, int Protection);
/// Clears the marks of the pages that \p Bytes touch.
void forgetProtection(Range Bytes);
/// Corrects marks in \p Bytes that are left from earlier memory at that place,
/// such as a library that was unloaded. It makes system calls if there are any.
void recheckProtection(Range Bytes);

bool hasProtectedPage(Range Bytes);
bool isInGuardPage(Address At);

/// The readable part of \p Whole that \p At is in or ends. As for a mapping, it
/// is Writable only if all of it is.
std::optional<HostExtent> readablePart(HostExtent Whole, Address At);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_PROTECTION_H
