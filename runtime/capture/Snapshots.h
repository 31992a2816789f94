//===- Snapshots.h - Data that goes to a device once ------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_SNAPSHOTS_H
#define FERRY_RUNTIME_CAPTURE_SNAPSHOTS_H

#include "runtime/capture/CaptureGraph.h"
#include "runtime/memory/DeviceContext.h"

namespace ferry::rt {

/// A device's copy of a constant or of a [[ferry::manual]] variable.
struct Snapshot {
  std::shared_ptr<PersistentBuffer> Buffer;
  char *Address = nullptr; ///< Of the variable's copy.
  std::vector<Mapping> Mappings;
  bool Manual = false;
};

/// Sets \p Found to the snapshot of \p Root, and uploads one if there is none.
/// It is null for a constant that may not have its final value yet.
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
