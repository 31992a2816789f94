//===- Placement.cpp - Lay a capture graph out in one buffer --------------===//

#include "runtime/capture/Placement.h"

#include "runtime/memory/DeviceContext.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

/// What cudaMalloc guarantees.
static constexpr size_t DeviceAlignment = 256;
/// A table that is aligned so is read in fewer memory transactions.
static constexpr size_t TableAlignment = 512;

/// Makes room for \p Bytes at the end, aligned as \p Host is.
size_t Placement::reserve(const char *Host, size_t Bytes, size_t Align) {
  Align = std::max(Align, HeapAlignment);
  assert(!(Align & (Align - 1)) && "an alignment is a power of two");
  size_t Residue = reinterpret_cast<uintptr_t>(Host) & (Align - 1);
  if (Bytes >= MinTableSize)
    Align = std::max(Align, TableAlignment);
  Alignment = std::max(Alignment, Align);
  size_t Offset = Size + ((Residue - Size) & (Align - 1));
  Size = Offset + Bytes;
  NeedsBuffer = true;
  return Offset;
}

/// Makes regions that overlap or are adjacent on the host so on the device too.
void Placement::mergeOverlapping() {
  std::vector<std::pair<const char *, RegionId>> Order;
  for (RegionId Id = 0; Id < Graph->Regions.size(); ++Id)
    if (Graph->Regions[Id].storage() == Storage::Buffer)
      Order.emplace_back(Graph->Regions[Id].Begin, Id);
  if (!std::is_sorted(Order.begin(), Order.end()))
    std::sort(Order.begin(), Order.end());

  for (size_t First = 0, Next = 0; First < Order.size(); First = Next) {
    MergedRange Run = {Order[First].first, Order[First].first, 0};
    size_t Align = 1;
    for (; Next < Order.size() && Order[Next].first <= Run.End; ++Next) {
      const HostRegion &R = Graph->Regions[Order[Next].second];
      Run.End = std::max(Run.End, R.End);
      Align = std::max<size_t>(Align, R.Node->Align);
    }
    if (Next - First == 1)
      continue;
    Run.Offset = reserve(Run.Begin, Run.End - Run.Begin, Align);
    Merged.push_back(Run);
    for (size_t I = First; I < Next; ++I)
      Regions[Order[I].second] = {Run.Offset + (Order[I].first - Run.Begin),
                                  Transfer::Merged};
  }
}

/// A direct region is neither relocated nor checked after the launch. So it has
/// no pointers, and either all of it comes back or none.
static bool canSendDirectly(const HostRegion &R) {
  return R.size() > DeviceContext::SmallUpload && R.Node->Links.empty() &&
         (!R.mayBeWritten() ||
          (R.WriteBack && R.Node->Written.size() == R.Node->Size));
}

void Placement::place(const CaptureGraph &For, size_t Prefix) {
  Graph = &For;
  Regions.assign(For.Regions.size(), {});
  Merged.clear();
  BatchOffsets.clear();
  Size = PrefixSize = Prefix;
  Alignment = DeviceAlignment;
  NeedsBuffer = Prefix != 0;
  if (For.MustMerge)
    mergeOverlapping();

  bool AnyDirect = false;
  for (RegionId Id = 0; Id < Regions.size(); ++Id) {
    const HostRegion &R = For.Regions[Id];
    if (R.storage() != Storage::Buffer || Regions[Id].How == Transfer::Merged)
      continue;
    assert(R.Begin <= R.End && "a region ends before it begins");
    if (canSendDirectly(R)) {
      Regions[Id].How = Transfer::Direct;
      AnyDirect = true;
    } else {
      Regions[Id] = {reserve(R.Begin, R.size(), R.Node->Align),
                     Transfer::Staged};
    }
  }
  for (const ContainerBatch &B : For.Batches) {
    assert(!For.MustMerge && "the containers of a batch cannot be merged");
    BatchOffsets.push_back(reserve(nullptr, 0, HeapAlignment));
    Size += B.Size;
  }
  ImageSize = Size;

  for (RegionId Id = 0; AnyDirect && Id < Regions.size(); ++Id)
    if (const HostRegion &R = For.Regions[Id];
        Regions[Id].How == Transfer::Direct)
      Regions[Id].Offset = reserve(R.Begin, R.size(), R.Node->Align);
}

size_t Placement::allocationSize() const {
  if (!NeedsBuffer)
    return 0;
  // The back end may widen the last load to a whole vector.
  return (Size / HeapAlignment + 1) * HeapAlignment + Alignment -
         DeviceAlignment;
}
