//===- KnownNumbers.cpp - Words that only look like pointers --------------===//
//
// A stale pointer in the unused part of an array may lead to an object of
// another type. An integer there can look like an address, and so can a `short`
// with stale padding behind it. The kernel must get those unchanged, so the
// type of a surer path to the object overrules the guess.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/KnownNumbers.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

static constexpr int64_t PointerSize = sizeof(void *);

/// Whether a number overlaps the word at \p Offset in a \p Type. A union or an
/// array of bytes may hold anything.
static bool hasNumberIn(const format::Type *Types, uint32_t Type,
                        int64_t Offset, bool IsMember) {
  const format::Type &T = Types[Type];
  if (Offset <= -PointerSize || Offset >= int64_t(T.Size) || T.Union)
    return false;
  if (T.Kind == TypeKind::Scalar)
    return IsMember || T.Size > 1;
  if (T.Kind == TypeKind::Array && T.Count)
    return hasNumberIn(Types, T.Element, Offset % int64_t(T.Size / T.Count),
                       /*IsMember=*/false);
  return T.Kind == TypeKind::Record &&
         std::any_of(T.Fields.begin(), T.Fields.end(), [&](const auto &F) {
           return !F.BitWidth &&
                  hasNumberIn(Types, F.Type, Offset - int64_t(F.BitOffset / 8),
                              /*IsMember=*/T.Size > 1);
         });
}

void rt::findKnownNumbers(CaptureGraph &Graph) {
  std::vector<const PointerSite *> Guesses;
  auto Add = [&](const PointerSite &Site, RegionId) {
    if (Site.Is != Certainty::Certain &&
        Graph.Regions[Site.Parent].storage() == Storage::Buffer)
      Guesses.push_back(&Site);
  };
  Graph.forEachEdge(Add);
  for (const CodeSite &Each : Graph.CodeSites)
    Add(Each.Site, format::None);
  std::sort(Guesses.begin(), Guesses.end(),
            [](auto *A, auto *B) { return A->Address < B->Address; });

  for (RegionId Id = 0; !Guesses.empty() && Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    const uint32_t Type = Graph.typeOf(Id);
    // A virtual table proves the class. An end pointer may be to another
    // variable.
    const bool IsProven =
        R.isView() && Graph.typeOf(*R.From.Link).Kind == TypeKind::VTable;
    if (Type == format::None || R.MayBeDead ||
        (R.Node->Backward && !IsProven && R.Origin > format::HostExtent::Block))
      continue;
    const HostRange Used = R.intersect(
        {R.Base + R.Node->Accessed.Begin, R.Base + R.Node->Accessed.End});
    auto Next =
        std::partition_point(Guesses.begin(), Guesses.end(), [&](auto *Site) {
          return Site->Address + PointerSize <= Used.Begin;
        });
    for (; Next != Guesses.end() && (*Next)->Address < Used.End; ++Next)
      if (const PointerSite &Site = **Next;
          (IsProven || Site.Parent == Id || R.From.Is < Site.Is) &&
          hasNumberIn(Graph.Types, Type, Site.Address - R.Base,
                      /*IsMember=*/false))
        Graph.Numbers.push_back(Site);
  }
}
