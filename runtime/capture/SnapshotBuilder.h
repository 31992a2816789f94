//===- SnapshotBuilder.h - Send a variable to a device ----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_SNAPSHOTBUILDER_H
#define FERRY_RUNTIME_CAPTURE_SNAPSHOTBUILDER_H

#include "runtime/capture/SnapshotTable.h"
#include "runtime/registry/Plan.h"

namespace ferry::rt {

/// Copies what the kernel of \p P can reach from \p Root to the device, and
/// waits until it is there. \p Earlier are the variable's snapshots for other
/// kernels, and the new one has the same values wherever they have any. If the
/// host has changed a pointer or a size since then, that cannot be: the new one
/// has the host's values, and \p Outdated says that the others must go. If the
/// data cannot be in a snapshot, \p Taken gets no address.
cudaError_t takeSnapshot(const Plan &P, const format::Root &Root,
                         DeviceContext &In,
                         const std::vector<SnapshotTable::Handle> &Earlier,
                         Snapshot &Taken, bool &Outdated);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_SNAPSHOTBUILDER_H
