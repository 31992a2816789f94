//===- KnownNumbers.h - Words that only look like pointers ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_KNOWNNUMBERS_H
#define FERRY_RUNTIME_CAPTURE_KNOWNNUMBERS_H

#include "runtime/capture/BadPointers.h"

namespace ferry::rt {

/// Fills Graph.Numbers, and warns of a word that may be either. If the kernel
/// could fault because a pointer was taken for a number, adds to \p Suspects.
void findKnownNumbers(CaptureGraph &Graph, std::vector<BadPointer> &Suspects);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_KNOWNNUMBERS_H
