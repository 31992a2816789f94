//===- SnapshotCheck.cpp - One copy, in a snapshot or not -----------------===//

#include "runtime/capture/SnapshotCheck.h"

using namespace ferry;
using namespace ferry::rt;

/// Whether the pointer to \p R leads to its copy in the snapshot that holds the
/// pointer, which no launch can change.
static bool isRelocatedInSnapshot(const CaptureGraph &Graph,
                                  const HostRegion &R) {
  if (R.storage() != Storage::Resident)
    return false;
  const char *Field = Graph.firstPointer(R.From);
  const char *Wanted =
      R.residentCopy() + (readAs<const char *>(Field) - R.Begin);
  return std::any_of(Graph.Residents.begin(), Graph.Residents.end(),
                     [&](const ResidentData *Data) {
                       const Relocation *Found = Data->findRelocation(Field);
                       return Found && Found->OnDevice == Wanted;
                     });
}

bool rt::conflictsWithSnapshots(const CaptureGraph &Graph) {
  // Two paths can share the copy of a pointer, which can lead to only one
  // place.
  RangeSet LeadToSnapshot;
  auto IsShared = [&](const HostRegion &R) {
    return !R.isRoot() && Graph.MustMerge &&
           Graph.Regions[R.From.Parent].storage() == Storage::Buffer;
  };
  for (const HostRegion &R : Graph.Regions) {
    if (R.isRoot())
      continue;
    if (Graph.Regions[R.From.Parent].storage() == Storage::Resident &&
        !isRelocatedInSnapshot(Graph, R))
      return true;
    if (R.storage() == Storage::Resident && IsShared(R))
      LeadToSnapshot.add({R.From.Address, R.From.Address + 1});
    // The copy must have the low bits that the kernel computes with.
    if (R.storage() == Storage::Resident &&
        (R.residentCopy() - R.Begin) & (R.Node->Align - 1))
      return true;
  }
  LeadToSnapshot.sort();

  return std::any_of(
      Graph.Regions.begin(), Graph.Regions.end(), [&](const HostRegion &R) {
        if (R.storage() != Storage::Buffer)
          return false;
        if (IsShared(R) &&
            LeadToSnapshot.overlaps({R.From.Address, R.From.Address + 1}))
          return true;
        return (R.Node->AddressSignificant || R.mayBeWritten()) &&
               std::any_of(
                   Graph.Residents.begin(), Graph.Residents.end(),
                   [&](const ResidentData *Data) { return Data->overlaps(R); });
      });
}

bool rt::writesOthersData(const CaptureGraph &Graph) {
  std::vector<bool> Owned;
  for (const HostRegion &R : Graph.Regions) {
    Owned.push_back(R.isRoot() || (Owned[R.From.Parent] &&
                                   Graph.typeOf(*R.From.Link).Contents.Owns));
    if (R.mayBeWritten() && !Owned.back())
      return true;
  }
  return false;
}
