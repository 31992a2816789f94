//===- Placement.cpp - Lay a capture graph out in one buffer --------------===//

#include "runtime/capture/Placement.h"

#include "runtime/memory/Staging.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

/// What cudaMalloc guarantees.
static constexpr size_t DeviceAlignment = 256;
/// A table that is aligned so is read in fewer memory transactions.
static constexpr size_t TableAlignment = 512;
/// Write-back finds what a kernel has changed, so it misses a narrow member of
/// a union that is set to the very bytes of the relocated pointer beside it.
/// With this alignment, the lowest of those bytes is the same as on the host.
static constexpr size_t UnionAlignment = 256;

/// Makes room for \p Bytes at the end, aligned as \p Host is.
size_t Placement::reserve(const char *Host, size_t Bytes, size_t Align) {
  Align = std::max(Align, HeapAlignment);
  assert(!(Align & (Align - 1)) && "an alignment is a power of two");
  size_t Residue = reinterpret_cast<uintptr_t>(Host) & (Align - 1);
  if (Bytes >= MinTableSize)
    Align = std::max(Align, TableAlignment);
  Alignment = std::max(Alignment, Align);
  size_t Offset = Size + ((Residue - Size) & (Align - 1));
  Size = Offset + Bytes + Gap;
  NeedsBuffer = true;
  return Offset;
}

static size_t alignmentOf(const CaptureGraph &Graph, const HostRegion &R) {
  bool InWrittenUnion = R.MayBeDead && Graph.WritesBack;
  return std::max<size_t>(R.Node->Align, InWrittenUnion ? UnionAlignment : 1);
}

/// Two paths can share the copy of one pointer, and access different bytes
/// behind it. Those must then keep their distance from where it points.
HostRange Placement::extentOf(const HostRegion &R) const {
  if (R.isRoot() || R.isView() ||
      (Graph->Regions[R.From.Parent].storage() != Storage::Buffer &&
       !Graph->HasViews))
    return R;
  return {std::min(R.Begin, R.Base), std::max(R.End, R.Base)};
}

/// A direct block is neither relocated nor checked after the launch. So it has
/// no pointers, and either all of it may come back or none does.
bool Placement::canSendDirectly(RegionId Id, HostRange Bytes) const {
  const format::Node &Node = *Graph->Regions[Id].Node;
  if (Bytes.size() <= Staging::SmallUpload || !Node.Links.empty() ||
      !MaySendDirectly)
    return false;
  uint32_t Type = Graph->typeOf(Id);
  return !Graph->Returned.overlaps(Bytes) ||
         (Graph->Marked.contains(Bytes) && !Node.HoldsAddresses &&
          !Node.HoldsDeviceAddresses &&
          (Type == format::None || !Graph->Types[Type].HasPointers));
}

/// Makes regions that overlap or are adjacent on the host so on the device too.
void Placement::mergeOverlapping() {
  std::vector<std::pair<const char *, RegionId>> Order;
  for (RegionId Id : Graph->Shared)
    if (const HostRegion &R = Graph->Regions[Id];
        R.storage() == Storage::Buffer)
      Order.emplace_back(extentOf(R).Begin, Id);
  if (!std::is_sorted(Order.begin(), Order.end()))
    std::sort(Order.begin(), Order.end());

  // Direct blocks come after the image, so those in order are all direct or
  // none.
  const bool StagesOrdered =
      Graph->Ordered &&
      std::any_of(Order.begin(), Order.end(), [&](auto &Each) {
        const HostRegion &R = Graph->Regions[Each.second];
        return R.Node->Ordered && !canSendDirectly(Each.second, R);
      });
  for (size_t First = 0, Next = 0; First < Order.size(); First = Next) {
    Block Run = {{Order[First].first, Order[First].first}, Order[First].second};
    bool IsOrdered = false;
    for (; Next < Order.size() && Order[Next].first <= Run.End; ++Next) {
      const HostRegion &R = Graph->Regions[Order[Next].second];
      Run.End = std::max(Run.End, extentOf(R).End);
      Run.Align = std::max(Run.Align, alignmentOf(*Graph, R));
      Run.First = std::min(Run.First, Order[Next].second);
      IsOrdered |= R.Node->Ordered;
    }
    if (Next - First == 1 && !IsOrdered)
      continue;
    Run.Direct = !IsOrdered || !StagesOrdered;
    for (size_t I = First; I < Next; ++I) {
      Run.Direct = Run.Direct && canSendDirectly(Order[I].second, Run);
      Regions[Order[I].second].How = Transfer::Merged;
      Members.emplace_back(Order[I].second, Blocks.size());
    }
    if (!Run.Direct)
      Run.Offset = reserve(Run.Begin, Run.size(), Run.Align);
    Blocks.push_back(Run);
  }
}

void Placement::place(const CaptureGraph &For, size_t Prefix, bool StageAll) {
  Graph = &For;
  // Of a large structure, most regions need no entry.
  if (Regions.size() < For.Regions.size())
    Regions.resize(For.Regions.size());
  for (RegionId Id : For.Shared)
    Regions[Id] = {};
  Blocks.clear();
  Members.clear();
  BatchOffsets.clear();
  PlainOffsets.clear();
  Size = PrefixSize = Prefix;
  Alignment = DeviceAlignment;
  NeedsBuffer = Prefix != 0;
  MaySendDirectly = !StageAll;
  Gap = gapAfterCopies(For.ThePlan->Api);
  if (For.MustMerge)
    mergeOverlapping();

  for (RegionId Id : For.Shared) {
    const HostRegion &R = For.Regions[Id];
    if (R.storage() != Storage::Buffer || Regions[Id].How == Transfer::Merged)
      continue;
    assert(R.Begin <= R.End && "a region ends before it begins");
    if (canSendDirectly(Id, R)) {
      Members.emplace_back(Id, Blocks.size());
      Blocks.push_back({R, Id, alignmentOf(For, R), /*Direct=*/true});
    } else {
      Regions[Id] = {reserve(R.Begin, R.size(), alignmentOf(For, R)),
                     Transfer::Staged};
    }
  }
  for (const ContainerBatch &B : For.Batches) {
    assert(!For.MustMerge && "the containers of a batch cannot be merged");
    BatchOffsets.push_back(reserve(nullptr, 0, HeapAlignment));
    Size += B.Size;
  }
  for (const PlainCopy &Each : For.PlainCopies)
    PlainOffsets.push_back(reserve(Each.Begin, Each.size(), Each.Align));
  if (For.AloneSize)
    AloneStart = reserve(nullptr, For.AloneSize, HeapAlignment);
  ImageSize = Size - (Size > Prefix ? Gap : 0);

  HasDirect = false;
  for (Block &Each : Blocks) {
    HasDirect |= Each.Direct;
    if (Each.Direct)
      Each.Offset = reserve(Each.Begin, Each.size(), Each.Align);
    if (Each.Direct && For.Returned.overlaps(Each))
      Each.Original = reserve(Each.Begin, Each.size(), Each.Align);
  }
  for (auto [Id, Index] : Members) {
    const Block &In = Blocks[Index];
    Regions[Id] = {In.Offset + (For.Regions[Id].Begin - In.Begin),
                   In.Direct ? Transfer::Direct : Transfer::Merged};
  }
  for (RegionId Id : For.Inner) {
    const HostRegion &R = For.Regions[Id];
    Regions[Id] = {of(R.Within).Offset +
                       (R.Begin - For.Regions[R.Within].Begin),
                   Transfer::Merged};
  }
}

size_t Placement::allocationSize() const {
  if (!NeedsBuffer)
    return 0;
  // The back end may widen the last load to a whole vector.
  return (Size / HeapAlignment + 1) * HeapAlignment + Alignment -
         DeviceAlignment;
}
