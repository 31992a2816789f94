//===- PlainCopies.h - Numbers beside an array of pointers ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_PLAINCOPIES_H
#define FERRY_RUNTIME_CAPTURE_PLAINCOPIES_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// Fills Graph.PlainCopies. \returns their regions, in order.
std::vector<RegionId> addPlainCopies(CaptureGraph &Graph);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_PLAINCOPIES_H
