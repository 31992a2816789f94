//===- HeapWalk.cpp - Follow raw pointers into any host memory ------------===//
//
// The part of GraphWalker that is for heap.cfg. libferry_heap tells which
// allocation a pointer is in, and the plan which bytes around the pointer the
// kernel may access. An index without a bound takes the whole allocation.
//
// Nothing tells how many elements of an array are in use. The rest may hold
// stale pointers, or any bits. So a bad pointer in an array seldom fails the
// launch. It is passed as it is, and is named if the kernel then faults.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/ContainerBatches.h"
#include "runtime/capture/GraphWalker.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/PointerChecks.h"
#include "runtime/memory/AddressKinds.h"

#include <utility>

using namespace ferry;
using namespace ferry::rt;
using format::HostExtent;
using format::None;

/// A block of up to this size is copied whole, so that all its regions can
/// share that copy with no search for overlaps.
static constexpr size_t SmallBlock = 256;
/// A block of this size may be one that the program has page-locked.
static constexpr size_t PageSize = 4096;
/// A stale word can lead to all of the process's memory. So a launch gives up
/// on large arrays behind stray pointers once it has seen this many elements of
/// them.
static constexpr size_t StrayElementLimit = 1 << 20;
/// Nor does it copy more than this for one stray pointer.
static constexpr size_t StrayExtentLimit = size_t(256) << 20;

static bool mayBeAddress(const char *Pointer) {
  constexpr uintptr_t Highest = uintptr_t(1) << 57;
  return reinterpret_cast<uintptr_t>(Pointer) - PageSize < Highest;
}

/// Looks through the regions from \p Head on for one that the pointer at \p
/// Site can share. If there is none, \p First is the earliest of them, or None.
inline bool GraphWalker::addAlias(const PointerSite &Site, const char *Pointer,
                                  RegionId Head, RegionId &First) {
  First = None;
  for (RegionId Id = Head; Id != None; Id = Blocks.before(Id)) {
    const HostRegion &R = Graph.Regions[Id];
    if (R.Origin == HostExtent::Block && R.Node->InBlock &&
        R.size() <= SmallBlock && R.Within == None)
      First = Id;
    if (R.Base == Pointer && R.Node == &Graph.targetOf(*Site.Link)) {
      Graph.Aliases.push_back({Site, Id});
      return true;
    }
  }
  return false;
}

/// This is the way of each node of a list or a tree.
inline void GraphWalker::addSmallBlock(const PointerSite &Site,
                                       const char *Pointer, HostRange Whole) {
  RegionId &Head = Blocks.at(Whole.Begin), First = None;
  if (addAlias(Site, Pointer, Head, First))
    return;
  const format::Node &Target = Graph.targetOf(*Site.Link);
  const RegionId Id = Graph.Regions.size();
  Blocks.add(Head, Id);
  noteUses(Target, Site);
  const bool MayBeDead = mayBeDead(Site);
  HostRegion &Added = Graph.Regions.emplace_back(Pointer, Target, Site);
  Added.setRange(Whole);
  Added.WriteBack = true;
  Added.MayBeDead = MayBeDead;
  Added.Depth = MaxCheckedOwners + 1;
  Added.Origin = HostExtent::Block;
  if (Added.Scan)
    BlocksToScan.push_back(Id);
  // Otherwise Placement must see it.
  const bool IsAligned =
      Target.Align <= HeapAlignment && !MayBeDead && !Target.Ordered;
  if (First == None && IsAligned) {
    const size_t Offset = offsetInBatch(Graph.AloneSize, Whole.Begin);
    Added.setAlone(Offset);
    Graph.AloneSize = Offset + Whole.size() + Gap;
  } else if (IsAligned) {
    Added.Within = First;
    Graph.Inner.push_back(Id);
  } else {
    Graph.Shared.push_back(Id);
    if (First != None && std::exchange(Graph.Regions[First].IsAlone, false))
      Graph.Shared.push_back(First);
  }
}

void GraphWalker::addAllocation(const PointerSite &Site, const char *Pointer,
                                const HostExtent &Extent) {
  const format::Node &Target = Graph.targetOf(*Site.Link);
  const HostRange Whole = {Extent.Begin, Extent.End};
  Graph.MustMerge = true;
  if (!Graph.typeOf(*Site.Link).Mismatch.empty() && isDereferenced(Target))
    Misread = Site;
  if (Site.Link->Stored && Site.Link->ByValue)
    Bad.push_back({Site, BadPointer::Released});
  if (Extent.Kind == HostExtent::Block && Whole.size() <= SmallBlock &&
      Target.InBlock)
    return addSmallBlock(Site, Pointer, Whole);
  RegionId &Head = Blocks.at(Pointer), First = None;
  if (addAlias(Site, Pointer, Head, First))
    return;
  Blocks.add(Head, Graph.Regions.size());
  HostRegion &Added = addTarget(Pointer, Site);
  Added.Origin = Extent.Kind;
  if (Target.AccessedOutOfObject || Target.AddressSignificant)
    Added.setRange(Whole);
  else
    Added.setRange({std::clamp(Added.Begin, Whole.Begin, Whole.End),
                    std::clamp(Added.End, Whole.Begin, Whole.End)});
  if (Extent.WritableBegin) {
    Graph.Constant.add({Whole.Begin, Extent.WritableBegin});
    Graph.Constant.add({Extent.WritableEnd, Whole.End});
  } else if (!Extent.Writable) {
    Graph.Constant.add(Added);
  }
}

/// A pointer at the border of an allocation may be meant for the next one, if
/// that is indexed from 1, or for the one before, as its end.
void GraphWalker::addNeighbors(const format::Node &Target, const char *Pointer,
                               HostExtent &Extent) const {
  HostExtent Other;
  if (Target.AccessedOutOfObject && Target.Forward &&
      (Extent.Kind == HostExtent::Block ? Pointer == Extent.End
                                        : !Extent.isLive()) &&
      ferry_heap_find_block(Pointer + HeapAlignment, &Other) &&
      Pointer < Other.Begin) {
    if (Extent.isLive())
      Extent.End = Other.End;
    else
      Extent = Other;
  } else if (Extent.Kind == HostExtent::Shadow) {
    if (Pointer == Extent.Begin && !Target.Forward)
      ferry_heap_find_other(Pointer - 1, LiveStack, &Extent);
  } else if (Extent.Kind == HostExtent::Mapping
                 ? Pointer == Extent.Begin
                 : !Extent.isLive() && !Target.Forward) {
    if (Target.Backward || Target.AddressSignificant)
      ferry_heap_find_other(Pointer - 1, LiveStack, &Other);
    if (Other.Kind == HostExtent::Mapping && Extent.isLive())
      Extent.Begin = Other.Begin;
    else if (Other.Kind == HostExtent::Mapping)
      Extent = Other;
  }
}

/// Pointers to \p Target keep the host's bits. The kernel would fault on one,
/// but could compare it with no sign of trouble.
void GraphWalker::giveUpOn(const PointerSite &Site,
                           const format::Node &Target) {
  std::vector<BadPointer> &List = Target.AddressSignificant ? Bad : Suspects;
  if (List.empty() || List.back().Why != BadPointer::GivenUp)
    List.push_back({Site, BadPointer::GivenUp});
}

GraphWalker::Outcome GraphWalker::followIntoHeap(const PointerSite &Site,
                                                 const char *Pointer) {
  if (!mayBeAddress(Pointer))
    return Outcome::Junk;
  __builtin_prefetch(Pointer);
  const format::Node &Target = Graph.targetOf(*Site.Link);
  HostExtent Extent;
  const bool IsBlock = knowsHeap() && ferry_heap_find_block(Pointer, &Extent);
  // Asking CUDA takes longer than copying a node does.
  const bool Passes =
      (!IsBlock || size_t(Extent.End - Extent.Begin) >= PageSize ||
       Site.Parent < Graph.Roots.size()) &&
      passesAsItIs(Site, Pointer);
  if (Passes && !IsBlock)
    return Outcome::Live;
  if (!IsBlock && knowsHeap())
    ferry_heap_find_other(Pointer, LiveStack, &Extent);
  if ((!IsBlock || Pointer == Extent.End) && knowsHeap())
    addNeighbors(Target, Pointer, Extent);
  // It may still point into a view that the launch captures.
  if (!Extent.isLive() || ForSnapshot) {
    Unresolved.push_back(Site);
    Graph.Unrelocated.push_back(Site.Address);
    return Extent.Kind == HostExtent::Freed ? Outcome::Freed : Outcome::Junk;
  }
  Graph.ConflictsWithSnapshot |=
      Graph.Regions[Site.Parent].storage() == Storage::Resident;
  if (Site.Is == Certainty::Stray && !Passes &&
      size_t(Extent.End - Extent.Begin) > StrayExtentLimit)
    giveUpOn(Site, Target);
  else if (Passes || !isDereferenced(Target))
    Optional.push_back({Site, Extent});
  else
    addAllocation(Site, Pointer, Extent);
  return Outcome::Live;
}

/// A pointer that the kernel only compares, or that leads to page-locked
/// memory, needs no copy. But if its allocation has one, it must lead there
/// too.
cudaError_t GraphWalker::followOptional() {
  for (bool Added = true; !Optional.empty() && std::exchange(Added, false);) {
    RangeSet Copied;
    for (RegionId Id : Graph.Shared)
      if (Graph.Regions[Id].storage() == Storage::Buffer)
        Copied.add(Graph.Regions[Id]);
    Copied.sort();
    auto HasCopy = [&](const HostExtent &Extent) {
      return Copied.overlaps({Extent.Begin, Extent.End}) ||
             Blocks.at(Extent.Begin) != None ||
             std::any_of(Graph.Residents.begin(), Graph.Residents.end(),
                         [&](const ResidentData *Data) {
                           return Data->overlaps({Extent.Begin, Extent.End});
                         });
    };
    for (const auto &[Site, Extent] : std::exchange(Optional, {})) {
      // A stray word may be the allocator's, and have changed meanwhile.
      const auto *Pointer = readAs<const char *>(Site.Address);
      if (Pointer < Extent.Begin - HeapAlignment || Pointer > Extent.End)
        continue;
      // The order of a host address and the address of a copy means nothing.
      if (HasCopy(Extent) ||
          (Graph.Ordered && Graph.targetOf(*Site.Link).Ordered)) {
        addAllocation(Site, Pointer, Extent);
        Added = true;
      } else {
        Optional.push_back({Site, Extent});
      }
    }
    FERRY_TRY(scanNewRegions());
  }
  return cudaSuccess;
}

/// Follows the pointers of \p Link in the object at \p Object.
cudaError_t GraphWalker::followInObject(const format::Link &Link, RegionId Id,
                                        const char *Object, Certainty Is) {
  if (Link.Dimensions.empty() && Link.Conditions.empty())
    return follow({&Link, Object + Link.Offset, Id, Is});
  uint64_t Shifts[MaxArrayDepth + 1];
  Shifts[0] = 0;
  if (Link.Dimensions.size() <= MaxArrayDepth)
    return followInArrays({&Link, nullptr, Id, Is}, Object, 0, Shifts);
  return refuse(*Graph.ThePlan,
                "'" + pathTo(Graph, Id) + Link.Path + "' is inside more than " +
                    std::to_string(MaxArrayDepth) + " arrays",
                "use fewer dimensions");
}

/// Follows \p Link in each element of the allocation that region \p Id is in.
cudaError_t GraphWalker::scanRepeated(RegionId Id, const format::Link &Link) {
  // A copy, since following a link adds regions.
  const HostRegion R = Graph.Regions[Id];
  ScannedArray = true;
  const auto Stride = static_cast<ptrdiff_t>(Link.Stride);
  const char *First = R.Base - (R.Base - R.Begin) / Stride * Stride;
  const bool InBlock = R.Origin == HostExtent::Block;
  const bool OnStack = R.Origin == HostExtent::Stack;
  const bool IsPointer = Graph.typeOf(Link).Kind == format::TypeKind::Pointer &&
                         Link.Dimensions.empty() && Link.Conditions.empty();
  // Many pointers may lead into one array.
  if (R.size() > SmallBlock && !(OnStack && IsPointer) &&
      !Visited.insert({First, R.End, &Link}).second)
    return cudaSuccess;
  const Certainty Is =
      std::max(R.From.Is, InBlock ? Certainty::Doubtful : Certainty::Stray);
  // An untyped link has no element around it that could be cut off.
  const ptrdiff_t Size = Link.Conditions.empty() ? 1 : Stride;

  // The stack has no bounds between its variables. An array of pointers is
  // taken to end at a run of words that are none.
  if (OnStack && IsPointer) {
    constexpr int LongestGap = 8;
    for (ptrdiff_t Step : {Stride, -Stride}) {
      int Junk = 0;
      for (const char *At = R.Base + std::min<ptrdiff_t>(Step, 0);
           R.contains({At, At + Size}) && Junk <= LongestGap; At += Step) {
        // An earlier scan has come this way, and has gone at least as far.
        if (!Junk && !Visited.insert({At, At + Step, &Link}).second)
          break;
        Last = Outcome::Null;
        FERRY_TRY(followInObject(Link, Id, At, Is));
        Junk = Last == Outcome::Live ? 0 : Junk + (Last == Outcome::Junk);
      }
    }
    return cudaSuccess;
  }

  if (R.From.Is == Certainty::Stray && Link.Doubtful && R.size() > PageSize &&
      (StrayElements += R.size() / Stride) > StrayElementLimit) {
    giveUpOn(R.From, Graph.targetOf(Link));
    return cudaSuccess;
  }

  // Stale elements come after those in use. So in a table of the user's, a
  // freed pointer that comes before a live one is a mistake.
  bool IsTable = InBlock && IsPointer && R.Base == R.Begin && !Link.Doubtful &&
                 R.From.Is == Certainty::Certain && Link.Path.empty() &&
                 !isLibraryPath(R.From.Link->Path);
  size_t FirstFreed = None;
  bool IsMistake = false;
  for (const char *At = First; At + Size <= R.End; At += Stride) {
    Last = Outcome::Null;
    FERRY_TRY(followInObject(Link, Id, At, Is));
    IsTable &= Last != Outcome::Junk;
    IsMistake |= Last == Outcome::Live && FirstFreed != None;
    if (Last == Outcome::Freed && FirstFreed == None)
      FirstFreed = Unresolved.size() - 1;
  }
  if (IsTable && IsMistake)
    Unresolved[FirstFreed].Is = Certainty::Certain;
  return cudaSuccess;
}

/// Whether follow() would do no more for \p Link than call followIntoHeap().
inline bool GraphWalker::isPlainPointer(const format::Link &Link) const {
  return Graph.typeOf(Link).Kind == format::TypeKind::Pointer &&
         Link.Dimensions.empty() && Link.Conditions.empty() && !Link.Stored &&
         !Link.MayBeNumber && !Graph.targetOf(Link).MayBeCode && !ForSnapshot &&
         !SharedBuffers;
}

cudaError_t GraphWalker::scanAllocation(RegionId Id) {
  const HostRegion &R = Graph.Regions[Id];
  const HostRange Bytes = R;
  const Certainty Is = R.From.Is;
  // The head of a list is no node, and is followed by other variables.
  const Certainty IfUntyped =
      std::max(Is, R.Origin > HostExtent::Mapping ? Certainty::Stray
                                                  : Certainty::Doubtful);
  // A kernel that clears the low bits of a pointer has kept a tag there.
  const char *Base = R.Base;
  if (R.Node->Backward && R.Node->AddressSignificant && !R.isView() &&
      Graph.typeOf(Id) != None)
    Base -=
        reinterpret_cast<uintptr_t>(Base) %
        std::min<uint64_t>(Graph.Types[Graph.typeOf(Id)].Align, sizeof Base);
  for (const format::Link &Link : R.Node->Links) {
    const char *Field = Base + Link.Offset;
    if (Link.Stride) {
      FERRY_TRY(scanRepeated(Id, Link));
    } else if (!isPlainPointer(Link)) {
      FERRY_TRY(followInObject(Link, Id, Base, Link.Doubtful ? IfUntyped : Is));
    } else if (Bytes.contains({Field, Field + sizeof Field})) {
      if (const auto *Pointer = readAs<const char *>(Field))
        followIntoHeap({&Link, Field, Id, Link.Doubtful ? IfUntyped : Is},
                       Pointer);
    }
  }
  return cudaSuccess;
}

/// A container or a reference may lead into a small block too.
void GraphWalker::findSharedBlocks() {
  // This appends to Shared.
  for (size_t I = 0, Count = Graph.Shared.size(); I < Count; ++I) {
    const HostRegion &R = Graph.Regions[Graph.Shared[I]];
    HostExtent Extent;
    if (R.storage() != Storage::Buffer ||
        !ferry_heap_find_block(R.Begin, &Extent) ||
        size_t(Extent.End - Extent.Begin) > SmallBlock)
      continue;
    for (RegionId Id = Blocks.at(Extent.Begin); Id != None;
         Id = Blocks.before(Id))
      if (std::exchange(Graph.Regions[Id].IsAlone, false))
        Graph.Shared.push_back(Id);
  }
}

/// Sorts the pointers that lead to no known memory into Bad and Suspects.
void GraphWalker::checkUnknownPointers() {
  const Cuda &Api = Graph.ThePlan->Api;
  if (Unresolved.empty() || (isPageableAllowed() && readsPageableMemory(Api)))
    return;
  for (const PointerSite &Site : Unresolved) {
    const auto *Pointer = readAs<const char *>(Site.Address);
    const bool IsCertain = Site.Is == Certainty::Certain && !mayBeDead(Site);
    std::vector<BadPointer> &List = IsCertain ? Bad : Suspects;
    if (!isDereferenced(Graph.targetOf(*Site.Link)) ||
        (!List.empty() && List.back().Site.Link == Site.Link) ||
        isOnDevice(Api, Pointer - 1))
      continue;
    HostExtent Extent;
    if (knowsHeap())
      ferry_heap_find_other(Pointer, LiveStack, &Extent);
    const HostMapping There = hostMappingOf(Pointer);
    if (There == HostMapping::Reserved)
      continue;
    if (Extent.Kind == HostExtent::Freed)
      List.push_back({Site, BadPointer::Freed});
    else if (Extent.Kind == HostExtent::Shadow)
      List.push_back({Site, BadPointer::Shadow});
    else if (There == HostMapping::Absent && IsCertain && !Site.Link->ByValue)
      List.push_back({Site, BadPointer::Dangling});
    else if (There == HostMapping::Readable && !knowsHeap())
      List.push_back({Site, BadPointer::NoHeap});
    else if (There == HostMapping::Readable)
      List.push_back({Site, BadPointer::UnknownMapping});
  }
}
