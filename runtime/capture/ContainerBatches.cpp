//===- ContainerBatches.cpp - Many short containers at once ---------------===//
//
// Keeping a record of a short vector costs several times more than copying it.
// So the plain, read-only containers in the elements of another are only
// measured when they are collected, and visited once more when they are packed.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/CaptureGraph.h"

using namespace ferry;
using namespace ferry::rt;

/// Calls \p Visit with each container of the batch that is not empty, its first
/// element, and the bytes of its elements.
template <class Visitor>
cudaError_t Cargo::forEachIn(const Batch &B, Visitor Visit) const {
  const HostRegion &Parent = Regions[B.Parent];
  const format::ContainerLayout &Rule = Types[B.Via->Type].Contents;
  const bool HasEnds = Rule.How == format::ContainerLayout::Ends;
  const size_t Begin = Rule.Pointers[0], End = Rule.Pointers[HasEnds],
               Stride = Parent.Node->Size,
               ElementSize = Kernel->Nodes[B.Via->Target].Size;
  for (const char *Holder = Parent.Begin + B.Via->Offset, *Stop = Parent.End;
       Holder < Stop; Holder += Stride) {
    const auto *First = readAs<const char *>(Holder + Begin);
    size_t Bytes =
        HasEnds ? readAs<const char *>(Holder + End) - First
                : countElements(B.Via->Type, Holder, First) * ElementSize;
    if (First && Bytes)
      FERRY_TRY(Visit(Holder, First, Bytes));
  }
  return cudaSuccess;
}

/// Where a copy of \p First goes if \p Used bytes are taken.
static size_t placeAfter(size_t Used, const char *First) {
  return Used +
         ((reinterpret_cast<uintptr_t>(First) - Used) & (HeapAlignment - 1));
}

bool Cargo::canBatch(const HostRegion &Parent, const format::Link &Via) const {
  const format::Type &Type = Types[Via.Type];
  const format::Node &Target = Kernel->Nodes[Via.Target];
  return Parent.Via && Parent.Node->Size &&
         Types[Parent.Via->Type].Kind == format::TypeKind::Container &&
         Type.Kind == format::TypeKind::Container && Type.Contents.Owns &&
         Type.Contents.OnHost &&
         Type.Contents.How != format::ContainerLayout::Custom &&
         Type.Contents.How != format::ContainerLayout::Fixed &&
         Via.Dimensions.empty() && Via.Conditions.empty() &&
         Target.Links.empty() && Target.Written.empty() &&
         !Target.AddressSignificant && Target.Align <= HeapAlignment;
}

cudaError_t Cargo::addBatch(uint32_t Parent, const format::Link &Via) {
  size_t Used = 0;
  Batch Added = {&Via, Parent};
  FERRY_TRY(forEachIn(Added,
                      [&](const char *Holder, const char *First, size_t Bytes) {
                        if (Bytes >= SmallestTable)
                          return follow({&Via, Holder, Parent});
                        Used = placeAfter(Used, First) + Bytes;
                        return cudaSuccess;
                      }));
  Added.Size = Used;
  if (Used)
    Batches.push_back(Added);
  return cudaSuccess;
}

cudaError_t Cargo::dissolveBatches() {
  Batching = false;
  for (const Batch &B : Batches)
    FERRY_TRY(forEachIn(B, [&](const char *Holder, const char *, size_t Bytes) {
      return Bytes < SmallestTable ? follow({B.Via, Holder, B.Parent})
                                   : cudaSuccess;
    }));
  Batches.clear();
  return cudaSuccess;
}

void Cargo::packBatch(const Batch &B) {
  const HostRegion &Parent = Regions[B.Parent];
  const std::vector<uint64_t> &Pointers = Types[B.Via->Type].Contents.Pointers;
  char *const Packed = Image.data();
  size_t Used = B.Offset;
  forEachIn(B, [&](const char *Holder, const char *First, size_t Bytes) {
    if (Bytes >= SmallestTable)
      return cudaSuccess;
    Used = placeAfter(Used, First);
    std::memcpy(Packed + Used, First, Bytes);
    char *Slots = Packed + Parent.Offset + (Holder - Parent.Begin);
    for (uint64_t Offset : Pointers) {
      char *Moved =
          Start + Used + (readAs<const char *>(Holder + Offset) - First);
      std::memcpy(Slots + Offset, &Moved, sizeof Moved);
    }
    Used += Bytes;
    return cudaSuccess;
  });
}
