//===- CaptureGraph.cpp - The host bytes that a launch copies -------------===//

#include "runtime/capture/CaptureGraph.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

void CaptureGraph::reset(const Plan &P) {
  ThePlan = &P;
  Types = P.Manifest.Types.data();
  Regions.clear();
  Roots.clear();
  Batches.clear();
  Unrelocated.clear();
  Residents.clear();
  WritesBack = false;
  // In a linked plan, several functions may read one variable.
  MustMerge = !P.Directory.empty();
}

std::pair<const char *, const char *>
CaptureGraph::elementsOf(const HostRegion &R) const {
  if (!R.isRoot() && typeOf(*R.From.Link).Kind == TypeKind::Container)
    return {R.Begin, R.End};
  size_t Stride = std::max<size_t>(R.Node->Size, 1);
  if (!R.Node->AccessedOutOfObject)
    return {R.Base, R.Base + Stride};
  return {R.Base - (R.Base - R.Begin) / Stride * Stride,
          R.Base + (R.End - R.Base) / Stride * Stride};
}

size_t CaptureGraph::countElements(uint32_t Type, const char *Container,
                                   const char *&First) const {
  assert(Types[Type].Kind == TypeKind::Container && "not a container");
  const format::ContainerLayout &Rule = Types[Type].Contents;
  First = readAs<const char *>(Container + Rule.Pointers[0]);
  size_t Count = Rule.Value;
  switch (Rule.How) {
  case format::ContainerLayout::Ends:
  case format::ContainerLayout::Bits:
    Count = readAs<const char *>(Container + Rule.Pointers[1]) - First;
    Count /= std::max<uint64_t>(Types[Types[Type].Element].Size, 1);
    return Count + (Rule.How == format::ContainerLayout::Bits &&
                    readAs<unsigned>(Container + Rule.Value));
  case format::ContainerLayout::Counted:
  case format::ContainerLayout::Text:
    return readAs<size_t>(Container + Rule.Value) +
           (Rule.How == format::ContainerLayout::Text);
  case format::ContainerLayout::Custom:
    First = static_cast<const char *>(
        ThePlan->Image.Types[Type](Container, &Count));
    return Count;
  case format::ContainerLayout::Fixed:
    return Count;
  }
  return 0;
}

char *CaptureGraph::findResidentCopy(const char *Begin, const char *End) const {
  for (const std::vector<Mapping> *Mappings : Residents) {
    auto After = std::upper_bound(
        Mappings->begin(), Mappings->end(), Begin,
        [](const char *At, const Mapping &M) { return At < M.Begin; });
    if (After != Mappings->begin() && End <= After[-1].End)
      return After[-1].Copy + (Begin - After[-1].Begin);
  }
  return nullptr;
}
