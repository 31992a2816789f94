//===- CaptureGraph.cpp - The host bytes that a launch copies -------------===//

#include "runtime/capture/CaptureGraph.h"

#include <algorithm>
#include <tuple>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

void CaptureGraph::reset(const Plan &P) {
  ThePlan = &P;
  Types = P.Manifest.Types.data();
  Regions.clear();
  Roots.clear();
  Batches.clear();
  Aliases.clear();
  Shared.clear();
  Inner.clear();
  AloneSize = 0;
  CodeSites.clear();
  DeviceCode = nullptr;
  StoredSites.clear();
  Constant.clear();
  Numbers.clear();
  PlainCopies.clear();
  Residents.clear();
  Mirrored.clear();
  Unrelocated.clear();
  Consulted.clear();
  Marked.clear();
  Returned.clear();
  WritesBack = WritesInPlace = WritesVisibly = ConflictsWithSnapshot = false;
  KeepsAddresses = Ordered = HasViews = false;
  // In a linked plan, several functions may read one variable.
  MustMerge = !P.Directory.empty();
}

HostRange CaptureGraph::elementsOf(const HostRegion &R) const {
  if (!R.isRoot() && typeOf(*R.From.Link).Kind == TypeKind::Container)
    return {R.Begin, R.End};
  size_t Stride = std::max<size_t>(R.Node->Size, 1);
  if (!R.Node->AccessedOutOfObject)
    return {R.Base, R.Base + Stride};
  return {R.Base - HostRange{R.Begin, R.Base}.size() / Stride * Stride,
          R.Base + HostRange{R.Base, R.End}.size() / Stride * Stride};
}

std::vector<KnownObject> CaptureGraph::knownObjects() const {
  std::vector<KnownObject> Found;
  for (RegionId Id = 0; Id < Regions.size(); ++Id) {
    const HostRegion &R = Regions[Id];
    bool Complete = true;
    if (R.isView()) {
      if (R.Node->Type == format::None || R.From.Is == Certainty::Stray)
        continue;
      Complete = false;
    } else if (!R.isRoot()) {
      // What was itself resolved adds no knowledge of sizes.
      const format::Type &Type = typeOf(*R.From.Link);
      if (Type.Kind == TypeKind::Pointer ||
          (Type.Kind == TypeKind::Reference && R.Node->AccessedOutOfObject))
        continue;
      Complete = R.From.Link->HostLocal || Type.Contents.Owns;
    }
    if (!isArgument(Id))
      Found.push_back({elementsOf(R), typeOf(Id), Id, Complete});
  }
  std::sort(Found.begin(), Found.end(),
            [](const KnownObject &A, const KnownObject &B) {
              return std::tie(A.Begin, B.End, A.Type, A.Region) <
                     std::tie(B.Begin, A.End, B.Type, B.Region);
            });

  size_t Kept = 0;
  for (const KnownObject &Next : Found) {
    KnownObject *Last = Kept ? &Found[Kept - 1] : nullptr;
    if (Last && Last->Type == Next.Type && Next.Type != format::None &&
        Last->overlaps(Next) &&
        (Next.Begin - Last->Begin) %
                std::max<uint64_t>(Types[Next.Type].Size, 1) ==
            0) {
      Last->End = std::max(Last->End, Next.End);
      Last->Complete |= Next.Complete;
    } else {
      Found[Kept++] = Next;
    }
  }
  Found.resize(Kept);
  return Found;
}

char *CaptureGraph::findResidentCopy(HostRange Bytes) const {
  for (const ResidentData *Resident : Residents)
    if (char *Copy = Resident->findCopy(Bytes))
      return Copy;
  return nullptr;
}
