//===- KnownNumbers.h - Words that only look like pointers ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_KNOWNNUMBERS_H
#define FERRY_RUNTIME_CAPTURE_KNOWNNUMBERS_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// Fills Graph.Numbers.
void findKnownNumbers(CaptureGraph &Graph);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_KNOWNNUMBERS_H
