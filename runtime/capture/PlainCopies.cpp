//===- PlainCopies.cpp - Numbers beside an array of pointers --------------===//
//
// Two arrays of unknown length in one block or stack frame each claim all of
// it:
//
//   struct { double *Rows[4]; long Keys[4]; } S;
//   kernel<<<1, 4>>>(S.Rows, S.Keys);
//
// The scan of Rows takes a key that equals an address for a pointer. If the
// kernel neither writes the block nor compares addresses in it, it cannot tell
// two copies apart. Keys then gets one without relocations, and no guess is
// needed.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/PlainCopies.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

static HostRange wordAt(const char *Address) {
  return {Address, Address + sizeof Address};
}

static bool isPlainArray(const HostRegion &R) {
  return R.Node->InBlock && R.Node->AccessedOutOfObject && !R.isView() &&
         R.Node->Links.empty() && !R.Node->MayBeCode &&
         R.storage() == Storage::Buffer;
}

namespace {

class PlainCopyPlanner {
public:
  explicit PlainCopyPlanner(CaptureGraph &Graph) : Graph(Graph) {}
  std::vector<RegionId> run();

private:
  template <class Test> void dropIf(Test IsDropped) {
    Arrays.erase(std::remove_if(
                     Arrays.begin(), Arrays.end(),
                     [&](RegionId Id) { return IsDropped(Graph.Regions[Id]); }),
                 Arrays.end());
  }
  bool isKept(RegionId Id) const {
    return std::binary_search(Arrays.begin(), Arrays.end(), Id);
  }
  /// Whether a path that is as sure needs the pointer at \p Site as it is.
  bool isTaken(const PointerSite &Site) const {
    const HostRange Word = wordAt(Site.Address);
    return Followed.overlaps(Word) ||
           (Site.Is == Certainty::Stray && MaybeFollowed.overlaps(Word));
  }
  void keepThoseWithGuesses();
  void dropWritten();
  void dropShared();
  void dropCompared();

  CaptureGraph &Graph;
  /// The regions that are to get a plain copy.
  std::vector<RegionId> Arrays;
  /// The pointers that lead to other regions too, for certain or perhaps.
  RangeSet Followed, MaybeFollowed;
};

} // namespace

void PlainCopyPlanner::keepThoseWithGuesses() {
  RangeSet Scanned, Doubted;
  auto Add = [&](const PointerSite &Site, uint32_t) {
    if (Site.Link->Stride || Site.Is == Certainty::Stray)
      Scanned.add(wordAt(Site.Address));
    else if (Site.Is == Certainty::Doubtful)
      Doubted.add(wordAt(Site.Address));
  };
  Graph.forEachEdge(Add);
  for (const auto &[Site, Index] : Graph.CodeSites)
    Add(Site, Index);
  Scanned.sort();
  Doubted.sort();
  // The characters in a node of a container must not double that node.
  dropIf([&](const HostRegion &R) {
    const bool IsSure = R.Base == R.Begin || R.From.Is == Certainty::Certain;
    return !Scanned.overlaps(R) && !(IsSure && Doubted.overlaps(R));
  });
}

void PlainCopyPlanner::dropWritten() {
  RangeSet Written;
  for (const HostRegion &R : Graph.Regions)
    if (R.mayBeWritten() || R.Node->Escapes)
      Written.add(R);
  Written.sort();
  dropIf([&](const HostRegion &R) {
    return R.Node->Ordered || Written.overlaps(R);
  });
}

/// One pointer has one value, also where two paths share it.
void PlainCopyPlanner::dropShared() {
  auto Add = [&](const PointerSite &Site, RangeSet &To) {
    To.add({Site.Address, Site.Address + Graph.typeOf(*Site.Link).Size});
  };
  Graph.forEachEdge([&](const PointerSite &Site, RegionId Id) {
    if (!isKept(Id))
      Add(Site, Site.Is == Certainty::Stray ? MaybeFollowed : Followed);
  });
  for (const CodeSite &Each : Graph.CodeSites)
    Add(Each.Site, Followed);
  Followed.sort();
  MaybeFollowed.sort();
  RangeSet Shared;
  Graph.forEachEdge([&](const PointerSite &Site, RegionId Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (isKept(Id) &&
        (Graph.Regions[Site.Parent].storage() == Storage::Resident ||
         (isTaken(Site) &&
          (Site.Is != Certainty::Stray || R.Node->AddressSignificant))))
      Shared.add(R);
  });
  Shared.sort();
  dropIf([&](const HostRegion &R) { return Shared.overlaps(R); });
}

/// Regions whose addresses are compared must all move, or none.
void PlainCopyPlanner::dropCompared() {
  RangeSet Staying;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (Graph.Regions[Id].Node->AddressSignificant && !isKept(Id))
      Staying.add(Graph.Regions[Id]);
  Staying.sort();
  dropIf([&](const HostRegion &R) {
    return R.Node->AddressSignificant && Staying.overlaps(R);
  });
}

std::vector<RegionId> PlainCopyPlanner::run() {
  for (RegionId Id = Graph.Roots.size(); Id < Graph.Regions.size(); ++Id)
    if (isPlainArray(Graph.Regions[Id]))
      Arrays.push_back(Id);
  for (auto Step :
       {&PlainCopyPlanner::keepThoseWithGuesses, &PlainCopyPlanner::dropWritten,
        &PlainCopyPlanner::dropShared, &PlainCopyPlanner::dropCompared})
    if (!Arrays.empty())
      (this->*Step)();
  if (Arrays.empty())
    return {};

  RangeSet All;
  for (RegionId Id : Arrays)
    All.add(Graph.Regions[Id]);
  All.sort();
  for (HostRange Each : All.ranges())
    Graph.PlainCopies.push_back({Each, {}});
  Graph.forEachEdge([&](const PointerSite &Site, RegionId Id) {
    if (!isKept(Id) || isTaken(Site))
      return;
    const HostRegion &R = Graph.Regions[Id];
    forEachOverlap(Graph.PlainCopies, R, [&](PlainCopy &Plain, HostRange) {
      Plain.Pointers.push_back(Site);
      Plain.Align = std::max<size_t>(Plain.Align, R.Node->Align);
    });
  });
  return std::move(Arrays);
}

std::vector<RegionId> rt::addPlainCopies(CaptureGraph &Graph) {
  return PlainCopyPlanner(Graph).run();
}
