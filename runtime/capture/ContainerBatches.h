//===- ContainerBatches.h - Many short containers at once -------*- C++ -*-===//
//
// In a vector<vector<float>>, a region for each short inner vector would cost
// several times more than copying its elements. So they form one batch. The
// traversal only adds up their sizes, and the packer visits them once more to
// copy them. Both use the functions here, and so agree on each offset.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_CONTAINERBATCHES_H
#define FERRY_RUNTIME_CAPTURE_CONTAINERBATCHES_H

#include "runtime/capture/CaptureGraph.h"
#include "runtime/capture/ObjectLayout.h"

namespace ferry::rt {

/// A longer container gets a region, so that Placement can align it.
inline bool isShortContainer(size_t Bytes) { return Bytes < MinTableSize; }

/// Whether the containers that \p Link stands for in the elements of \p Parent
/// can be a batch: each owns plain host data that the kernel only reads.
inline bool canBatch(const CaptureGraph &Graph, const HostRegion &Parent,
                     const format::Link &Link) {
  const format::Type &Type = Graph.typeOf(Link);
  const format::Node &Target = Graph.targetOf(Link);
  return !Parent.isRoot() && !Link.Stored && !Target.Freed &&
         Parent.Node->Size && !Parent.MayBeDead &&
         Parent.storage() == Storage::Buffer && !Link.InUnion &&
         !Target.Escapes && !Target.HidesPointers &&
         Graph.typeOf(*Parent.From.Link).Kind == format::TypeKind::Container &&
         Type.Kind == format::TypeKind::Container && Type.Contents.Owns &&
         Type.Contents.OnHost &&
         Type.Contents.How != format::ContainerLayout::Custom &&
         Type.Contents.How != format::ContainerLayout::Fixed &&
         Link.Dimensions.empty() && Link.Conditions.empty() &&
         Target.Links.empty() && Target.Written.empty() &&
         !Target.AddressSignificant && Target.Align <= HeapAlignment;
}

/// The first offset from \p Used on that is aligned as \p First is.
inline size_t offsetInBatch(size_t Used, const char *First) {
  return Used +
         ((reinterpret_cast<uintptr_t>(First) - Used) & (HeapAlignment - 1));
}

/// Calls \p Visit for each container that \p Link stands for in the elements of
/// \p Parent, unless it is empty. The arguments are the container, its first
/// element, and the size of all its elements. \p Visit may add regions.
template <class Visitor>
cudaError_t forEachContainer(const CaptureGraph &Graph, RegionId Parent,
                             const format::Link &Link, Visitor Visit) {
  const HostRegion &Outer = Graph.Regions[Parent];
  const format::ContainerLayout &Rule = Graph.typeOf(Link).Contents;
  const bool HasEnds = Rule.How == format::ContainerLayout::Ends;
  const size_t Begin = Rule.Pointers[0], End = Rule.Pointers[HasEnds],
               Stride = Outer.Node->Size,
               ElementSize = Graph.targetOf(Link).Size;
  for (const char *Container = Outer.Begin + Link.Offset, *Last = Outer.End;
       Container < Last; Container += Stride) {
    const auto *First = readAs<const char *>(Container + Begin);
    size_t Bytes = HasEnds ? readAs<const char *>(Container + End) - First
                           : countElements(Graph.Types, Graph.ThePlan->Image,
                                           Link.Type, Container, First) *
                                 ElementSize;
    if (First && Bytes)
      FERRY_TRY(Visit(Container, First, Bytes));
  }
  return cudaSuccess;
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_CONTAINERBATCHES_H
