//===- Statics.h - Static and thread-local variables ------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_STATICS_H
#define FERRY_RUNTIME_HEAP_STATICS_H

#include "runtime/heap/System.h"

#include <optional>

namespace ferry::heap {

/// Finds \p At in the data of the program or of a library that is loaded.
std::optional<HostExtent> findStatic(Address At);

/// Finds \p At in the calling thread's thread-local variables. The extent has
/// all those of one program or library.
std::optional<HostExtent> findThreadLocal(Address At);

/// The variable that \p At is in or ends, if the compiler has padded it.
std::optional<Range> findPaddedVariable(Address At);

Lock &staticsLock();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_STATICS_H
