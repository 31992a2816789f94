//===- SnapshotCheck.h - One copy, in a snapshot or not ---------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_SNAPSHOTCHECK_H
#define FERRY_RUNTIME_CAPTURE_SNAPSHOTCHECK_H

#include "runtime/capture/CaptureGraph.h"

namespace ferry::rt {

/// Whether the kernel could tell an object in one of the graph's snapshots from
/// another copy of it, or could follow a pointer that a snapshot has left as it
/// is on the host.
bool conflictsWithSnapshots(const CaptureGraph &Graph);

/// For the graph of a snapshot: whether the kernel may write something that the
/// variable refers to, but does not own.
bool writesOthersData(const CaptureGraph &Graph);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_SNAPSHOTCHECK_H
