//===- Snapshots.h - Data that goes to a device once ------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_SNAPSHOTS_H
#define FERRY_RUNTIME_CAPTURE_SNAPSHOTS_H

#include "runtime/capture/SnapshotTable.h"
#include "runtime/registry/Plan.h"

namespace ferry::rt {

/// Sets \p Found to the snapshot of \p Root, and uploads one if there is none.
/// It is null for a constant that may not have its final value yet, and for a
/// variable that points to data which only a launch can supply.
cudaError_t findSnapshot(const Plan &P, const format::Root &Root,
                         DeviceContext &In,
                         std::shared_ptr<const Snapshot> &Found);

/// Drops the snapshots of the variables that \p P reads, whose file is about to
/// be unloaded.
void dropSnapshotsOf(const Plan &P);
/// Drops the snapshots of [[ferry::manual]] variables that hold any of these
/// host bytes. Launches in flight keep theirs.
void dropManualSnapshots(const void *Address, size_t Size);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_SNAPSHOTS_H
