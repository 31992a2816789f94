//===- GraphWalker.cpp - Find the objects that a launch needs -------------===//
//
// The walk goes from the roots along the links of the plan. It has work lists,
// so a long list needs no deep stack.
//
// Two copies of one object do no harm unless the kernel can tell them apart, by
// writing one or by comparing addresses. So in the common case, a tree of
// containers that is only read, nothing is sorted or looked up.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/GraphWalker.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/ContainerBatches.h"
#include "runtime/capture/KnownNumbers.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/NodeArguments.h"
#include "runtime/capture/PointerChecks.h"
#include "runtime/capture/SnapshotCheck.h"
#include "runtime/capture/WriteCheck.h"
#include "runtime/memory/AddressKinds.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::ContainerLayout;
using format::TypeKind;

void GraphWalker::reset(const Plan &P, char *Frame, RetainedBuffers *Shared) {
  Graph.reset(P);
  TheFrame = Frame;
  Gap = gapAfterCopies(P.Api);
  SharedBuffers = Shared;
  ComparedShared = {};
  Bad.clear();
  Suspects.clear();
  if (!Blocks.empty())
    Blocks.clear();
  Misread = {};
  Optional.clear();
  TableCopies.clear();
  NextToScan = StrayElements = 0;
  ToScan.clear();
  BlocksToScan.clear();
  Visited.clear();
  Unresolved.clear();
  Overruns.clear();
  ReadByHostCode.clear();
  UnseenUses = MayWrite = Walked = ScannedArray = MetOverlaid = false;
}

void GraphWalker::noteUses(const format::Node &Node, const PointerSite &From) {
  Graph.MustMerge |= Node.AddressSignificant || !Node.Written.empty();
  MayWrite |= Node.Escapes || !Node.Written.empty();
  UnseenUses |= Node.Escapes || Node.HidesPointers;
  Graph.Ordered |= Node.Ordered;
  if (Node.Hashed && From.Link && From.Is != Certainty::Stray &&
      (Bad.empty() || Bad.back().Why != BadPointer::Hashed))
    Bad.push_back({From, BadPointer::Hashed});
  if (Node.Freed && From.Link &&
      (Suspects.empty() || Suspects.back().Site.Link != From.Link))
    Suspects.push_back({From, BadPointer::MayBeFreed});
}

HostRegion &GraphWalker::addRegion(const char *Base, const format::Node &Node,
                                   const PointerSite &From) {
  noteUses(Node, From);
  if (!Node.Links.empty())
    ToScan.push_back(Graph.Regions.size());
  Graph.Shared.push_back(Graph.Regions.size());
  return Graph.Regions.emplace_back(Base, Node, From);
}

HostRegion &GraphWalker::addRoot(const char *Base, uint32_t Node,
                                 const CaptureRoot &Root) {
  assert(!NextToScan && "the roots are added before the walk");
  Graph.Roots.push_back(Root);
  return addRegion(Base, Graph.ThePlan->Kernel.Nodes[Node], {});
}

HostRegion &GraphWalker::addTarget(const char *Base, const PointerSite &From) {
  assert(From.Parent < Graph.Regions.size() && "a parent is added first");
  const format::Link &Link = *From.Link;
  HostRegion &Added = addRegion(Base, Graph.targetOf(Link), From);
  Added.WriteBack =
      Link.WriteBack || Graph.ThePlan->Kernel.WriteBack ||
      Added.Node->InBlock ||
      (Graph.Regions[From.Parent].WriteBack && passesMarkOn(Graph, Link));
  Added.MayBeDead = mayBeDead(From);
  Added.Depth =
      std::min<unsigned>(Graph.Regions[From.Parent].Depth, MaxCheckedOwners) +
      1;
  return Added;
}

RegionId GraphWalker::addVariable(const format::Root &Root, const char *Copy) {
  const Plan &P = *Graph.ThePlan;
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  const char *Address = P.Image.Variables[Root.Variable].Address;
  HostRegion &Added =
      addRoot(Copy ? Copy : Address, Root.Node,
              {&Variable.Name, Address, Variable.Type, /*IsArgument=*/false,
               Variable.Constant || Variable.Manual});
  Added.WriteBack = Variable.WriteBack || P.Kernel.WriteBack;
  if (!Root.ReadBy.empty())
    ReadByHostCode.emplace_back(Graph.Regions.size() - 1, &Root);
  if (Root.Kind == format::Route::Param)
    Added.setParamCopy(TheFrame + Root.FrameOffset);
  return Graph.Regions.size() - 1;
}

void GraphWalker::addArgument(const format::Argument &Argument,
                              const char *Original, char *Copy) {
  HostRegion &Added =
      addRoot(Original, Argument.Node,
              {&Argument.Name, &Argument, Argument.Type, /*IsArgument=*/true});
  Added.setRange({Original, Original + Graph.Types[Argument.Type].Size});
  Added.setParamCopy(Copy);
}

bool GraphWalker::mayBeDead(const PointerSite &Site) const {
  return Site.Link->InUnion || Graph.Regions[Site.Parent].MayBeDead;
}

void GraphWalker::consult(const char *Begin, size_t Size) {
  if (ForSnapshot)
    Graph.Consulted.add({Begin, Begin + Size});
}

/// The pointers in a snapshot lead only where the kernel goes from the variable
/// itself. So an object with pointers is taken from there only if it must be.
void GraphWalker::findInSnapshots(HostRegion &Added) {
  if (Added.Node->Links.empty() || Added.Node->AddressSignificant ||
      Graph.Regions[Added.From.Parent].storage() == Storage::Resident)
    if (char *Copy = Graph.findResidentCopy(Added))
      Added.setResidentCopy(Copy);
}

/// For a region that other pointers may lead to as well, perhaps in a cycle.
/// It is scanned only once, and is not copied if a snapshot has its bytes.
void GraphWalker::deduplicate(HostRegion &Added) {
  if (Added.Scan) {
    Added.Scan = Visited.insert({Added.Base, Added.End, Added.Node}).second;
    Graph.MustMerge |= !Added.Scan;
  }
  if (!Graph.Residents.empty())
    findInSnapshots(Added);
}

/// Whether the device can use \p Pointer. It notes if the launch must then
/// wait.
bool GraphWalker::passesAsItIs(const PointerSite &Site, const char *Pointer) {
  Reach From = reachOf(Graph.ThePlan->Api, Pointer);
  Graph.KeepsAddresses |=
      From != Reach::Unknown && Graph.targetOf(*Site.Link).HoldsAddresses;
  if (From == Reach::Both && !Graph.WritesInPlace &&
      !Graph.targetOf(*Site.Link).Written.empty()) {
    Graph.WritesVisibly = true;
    Graph.WritesInPlace = isMarkedInPlace(Graph, Site, Pointer);
  }
  if (From != Reach::Unknown &&
      Graph.Regions[Site.Parent].storage() != Storage::Resident)
    Graph.Unrelocated.push_back(Graph.firstPointer(Site));
  return From != Reach::Unknown;
}

/// Whether what a reference or a container leads to can be copied. If not, it
/// is the device's, or the launch will be refused.
bool GraphWalker::isOnHost(const PointerSite &Site, const char *Pointer) {
  HostMapping There = hostMappingOf(Pointer);
  if (There == HostMapping::Absent && Site.Is == Certainty::Certain &&
      !Graph.targetOf(*Site.Link).Accessed.empty())
    Bad.push_back({Site, BadPointer::Dangling});
  return There == HostMapping::Readable;
}

cudaError_t GraphWalker::followContainer(const PointerSite &Site) {
  const Plan &P = *Graph.ThePlan;
  const format::Node &Target = Graph.targetOf(*Site.Link);
  const uint32_t Type = Site.Link->Type;
  const ContainerLayout &Rule = Graph.Types[Type].Contents;
  if (Rule.How == ContainerLayout::Custom && !P.Image.Types[Type])
    return refuse(
        P,
        "the host code has no ferry::container_traits for '" +
            pathTo(Graph, Site) + "'",
        "declare the specialization outside any test of __CUDA_ARCH__");
  if ((mayBeDead(Site) || Site.Is != Certainty::Certain) &&
      !isPlausibleContainer(Graph.Types, P.Image, Type, Site.Address))
    return cudaSuccess;
  const char *First = nullptr;
  size_t Count = countElements(Graph.Types, P.Image, Type, Site.Address, First);
  bool MayBeOnDevice = !Rule.OnHost || !Target.Written.empty();
  if (!First || (!Count && !Target.AddressSignificant) ||
      (MayBeOnDevice &&
       (passesAsItIs(Site, First) || (Count && !isOnHost(Site, First)))))
    return cudaSuccess;

  const char *End = First + Count * Target.Size;
  if (Rule.How == ContainerLayout::Fixed && Rule.Owns &&
      Target.AccessedOutOfObject)
    return refuse(P,
                  "it reads past the one object that '" + pathTo(Graph, Site) +
                      "' is known to own",
                  "use a std::vector, or a pointer to the object's own type");
  if (Rule.How == ContainerLayout::Custom)
    for (uint64_t Offset : Rule.Pointers)
      if (const auto *Pointer = readAs<const char *>(Site.Address + Offset);
          Pointer && (Pointer < First || Pointer > End))
        return refuse(P,
                      "'" + pathTo(Graph, Site) + "' has a pointer at byte " +
                          std::to_string(Offset) +
                          " that is outside its elements",
                      "make its ferry::container_traits cover all of them");

  HostRegion &Added = addTarget(First, Site);
  Added.setRange({First, End});
  if (!Rule.Owns) {
    // Many views of one string should not each bring a copy of it.
    Graph.MustMerge = true;
    deduplicate(Added);
  } else if (!Graph.Residents.empty() &&
             Graph.findResidentCopy({Site.Address, Site.Address + 1})) {
    findInSnapshots(Added);
  }
  return cudaSuccess;
}

void GraphWalker::followReference(const PointerSite &Site,
                                  const char *Referent) {
  const format::Link &Link = *Site.Link;
  HostRegion &Added = addTarget(Referent, Site);
  // A cast to a derived class may be behind a test that this object fails.
  if (HostRange Declared = {Referent, Referent + Added.Node->Size};
      Added.MayBeDead || Site.Is != Certainty::Certain)
    Added.setRange(readablePart(Added, {Referent, Referent + 1}));
  else if (!Declared.contains(Added))
    Added.setRange(readablePart(Added, Declared));

  if (Added.Node->MayOverrun) {
    Overruns.push_back(Graph.Regions.size() - 1);
    Graph.MustMerge = true;
  }
  if (Link.FrameOffset == format::None)
    return deduplicate(Added);
  if (!Link.HostLocal && !Graph.Residents.empty())
    findInSnapshots(Added);
  if (Added.storage() == Storage::Buffer)
    Added.setParamCopy(TheFrame + Link.FrameOffset);
}

bool GraphWalker::leadsToNodeBuffer(const PointerSite &Site) {
  const format::Node &Target = Graph.targetOf(*Site.Link);
  if (Graph.Regions[Site.Parent].storage() != Storage::Param ||
      !retainBufferAt(Graph.ThePlan->Api,
                      readAs<const char *>(Graph.firstPointer(Site)), Target,
                      *SharedBuffers))
    return false;
  if (Target.AddressSignificant)
    ComparedShared = Site;
  return true;
}

/// A node's copy of an object would not equal a new copy of it.
cudaError_t GraphWalker::checkSharedIdentity() const {
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (const HostRegion &R = Graph.Regions[Id];
        R.storage() != Storage::Param && R.Node->AddressSignificant)
      return refuse(*Graph.ThePlan,
                    "it may compare '" + pathTo(Graph, ComparedShared) +
                        "', which is from a graph node, with the address of a "
                        "new copy of '" +
                        pathTo(Graph, Id) + "'",
                    "pass all of the node's arguments, or none of them");
  return cudaSuccess;
}

cudaError_t GraphWalker::follow(PointerSite Site) {
  const format::Link &Link = *Site.Link;
  const format::Type &Type = Graph.typeOf(Link);
  const format::Node &Target = Graph.targetOf(Link);
  // The kernel does not get this pointer, and the host may not have it.
  const HostRegion &Parent = Graph.Regions[Site.Parent];
  if (HostRange Bytes = {Site.Address, Site.Address + Type.Size};
      !Parent.overlaps(Bytes) ||
      (Parent.Node->InBlock && Type.Kind == TypeKind::Pointer &&
       !Parent.contains(Bytes)))
    return cudaSuccess;
  if (Link.Stored && !Link.ByValue)
    Graph.StoredSites.push_back(Site);
  if (Link.Unused)
    return cudaSuccess;
  if (Link.Doubtful)
    Site.Is = std::max(Site.Is, Certainty::Doubtful);
  MetOverlaid |= Link.MayBeNumber;
  consult(Site.Address, Type.Size);
  if (bool IsCode =
          Type.Kind == TypeKind::Code || Type.Kind == TypeKind::VTable;
      IsCode || Target.MayBeCode)
    if (followCode(Site) || IsCode ||
        (Target.Called && !isDereferenced(Target)))
      return cudaSuccess;
  if (SharedBuffers && leadsToNodeBuffer(Site))
    return cudaSuccess;
  if (Type.Kind == TypeKind::Container)
    return followContainer(Site);

  const auto *Pointer = readAs<const char *>(Site.Address);
  const bool HasNoSize =
      Type.Kind == TypeKind::Pointer || Target.AccessedOutOfObject;
  if (HasNoSize && Graph.ThePlan->Kernel.UsesHeap) {
    Last = Pointer ? followIntoHeap(Site, Pointer) : Outcome::Null;
    return cudaSuccess;
  }
  if (Link.ByValue && !Target.AddressSignificant) {
    checkPassedPointer(*Graph.ThePlan, Link, *Graph.Roots[Site.Parent].Name,
                       Pointer);
    if (Pointer && Graph.ThePlan->Kernel.WriteBack)
      passesAsItIs(Site, Pointer);
    return cudaSuccess;
  }
  if (!Pointer || (!Link.HostLocal && passesAsItIs(Site, Pointer)))
    return cudaSuccess;
  // What is no address must be a number, in another member of the union.
  if ((mayBeDead(Site) || Site.Is != Certainty::Certain) &&
      !isReadable({Pointer, Pointer + 1}) &&
      (Type.Kind != TypeKind::Pointer || !isReadable({Pointer - 1, Pointer})))
    return cudaSuccess;
  if (HasNoSize)
    Unresolved.push_back(Site);
  else if (Link.HostLocal || isOnHost(Site, Pointer))
    followReference(Site, Pointer);
  return cudaSuccess;
}

/// Follows each live instance of a link that is inside arrays or variants of
/// \p Object. Shifts[D] is how far the first D indices lead from the first
/// instance.
cudaError_t GraphWalker::followInArrays(PointerSite Site, const char *Object,
                                        size_t Depth, uint64_t *Shifts) {
  const format::Link &Link = *Site.Link;
  for (const format::VariantCondition &Condition : Link.Conditions) {
    if (Condition.Depth != Depth)
      continue;
    const char *Choice = Object + Shifts[Depth];
    consult(Choice + Condition.Selector.Begin, Condition.Selector.size());
    if (readSelector(Choice, Condition.Selector) != Condition.Tag)
      return cudaSuccess;
  }
  if (Depth < Link.Dimensions.size()) {
    for (uint64_t I = 0; I < Link.Dimensions[Depth].Count; ++I) {
      Shifts[Depth + 1] = Shifts[Depth] + I * Link.Dimensions[Depth].Stride;
      FERRY_TRY(followInArrays(Site, Object, Depth + 1, Shifts));
    }
    return cudaSuccess;
  }
  auto Offset = static_cast<int64_t>(Link.Offset + Shifts[Depth]);
  auto Size = static_cast<int64_t>(Graph.typeOf(Link).Size);
  if (Depth && !Link.Loaded.overlaps({Offset, Offset + Size}))
    return cudaSuccess;
  Site.Address = Object + Offset;
  return follow(Site);
}

/// Follows each link in each element of a region.
cudaError_t GraphWalker::scan(RegionId Id) {
  if (Graph.Regions[Id].Node->InBlock)
    return scanAllocation(Id);
  // A copy, since following a link adds regions.
  const HostRegion R = Graph.Regions[Id];
  auto [First, End] = Graph.elementsOf(R);
  size_t Stride = std::max<size_t>(R.Node->Size, 1);
  // A reference has brought a whole allocation, of which some may be unused.
  const Certainty Is =
      R.Origin == format::HostExtent::Unknown ? R.From.Is : Certainty::Stray;
  for (const format::Link &Link : R.Node->Links) {
    if (MayBatch && Is == Certainty::Certain && canBatch(Graph, R, Link) &&
        !(SharedBuffers && R.storage() == Storage::Param)) {
      FERRY_TRY(addBatch(Id, Link));
      continue;
    }
    const bool IsSingle = Link.Dimensions.empty() && Link.Conditions.empty();
    for (const char *Object = First; Object < End; Object += Stride)
      FERRY_TRY(IsSingle ? follow({&Link, Object + Link.Offset, Id, Is})
                         : followInObject(Link, Id, Object, Is));
  }
  return cudaSuccess;
}

cudaError_t GraphWalker::scanNewRegions() {
  while (NextToScan < ToScan.size() || !BlocksToScan.empty()) {
    if (NextToScan < ToScan.size()) {
      if (RegionId Id = ToScan[NextToScan++]; Graph.Regions[Id].Scan)
        FERRY_TRY(scan(Id));
      continue;
    }
    // The blocks that were found last are likely near each other. A few are
    // taken at once, so that their cache misses overlap.
    RegionId Latest[8];
    const size_t Count = std::min(BlocksToScan.size(), std::size(Latest));
    std::copy(BlocksToScan.end() - Count, BlocksToScan.end(), Latest);
    BlocksToScan.resize(BlocksToScan.size() - Count);
    for (size_t I = 0; I < Count; ++I)
      FERRY_TRY(scanAllocation(Latest[I]));
  }
  return cudaSuccess;
}

/// Measures the short containers, and gives each of the others a region.
cudaError_t GraphWalker::addBatch(RegionId Parent, const format::Link &Link) {
  size_t Size = 0;
  FERRY_TRY(forEachContainer(
      Graph, Parent, Link,
      [&](const char *Container, const char *First, size_t Bytes) {
        if (!isShortContainer(Bytes))
          return follow({&Link, Container, Parent});
        Size = offsetInBatch(Size, First) + Bytes;
        return cudaSuccess;
      }));
  if (Size)
    Graph.Batches.push_back({&Link, Parent, Size});
  return cudaSuccess;
}

/// Gives each short container a region after all, since a pointer may lead into
/// it or another region may overlap it.
cudaError_t GraphWalker::splitBatches() {
  MayBatch = false;
  for (const ContainerBatch &B : Graph.Batches)
    FERRY_TRY(forEachContainer(
        Graph, B.Parent, *B.Link,
        [&](const char *Container, const char *, size_t Bytes) {
          return isShortContainer(Bytes) ? follow({B.Link, Container, B.Parent})
                                         : cudaSuccess;
        }));
  Graph.Batches.clear();
  return cudaSuccess;
}

/// What comes back may be what a reference in an argument refers to.
void GraphWalker::keepOutOfFrame() {
  for (HostRegion &R : Graph.Regions)
    if (!R.isRoot() && !R.isView() && R.storage() == Storage::Param &&
        !R.From.Link->HostLocal && Graph.Returned.overlaps(R))
      R.setInBuffer();
}

cudaError_t GraphWalker::walk(Purpose For, const void *Stack) {
  assert(!Walked && "reset() comes before each walk");
  ForSnapshot = For == Purpose::Snapshot;
  MayBatch = !ForSnapshot;
  LiveStack = Stack ? Stack : __builtin_frame_address(0);
  Graph.MustMerge |= ForSnapshot;
  FERRY_TRY(scanNewRegions());
  if (Graph.MustMerge || !Unresolved.empty() || !Optional.empty())
    FERRY_TRY(splitBatches());
  FERRY_TRY(followOptional());
  if (!Unresolved.empty())
    FERRY_TRY(resolvePointers());
  if (Misread.Link)
    return refuseMisread(Misread);
  if (!Bad.empty() && !ReadByHostCode.empty())
    excuseUnreadVariables();
  if (!Bad.empty())
    return refuseBadPointers(Graph, Bad);
  if (ComparedShared.Link)
    FERRY_TRY(checkSharedIdentity());
  if (!Overruns.empty())
    widenOverruns();
  if (!Blocks.empty())
    findSharedBlocks();
  if (ScannedArray || MetOverlaid)
    findKnownNumbers(Graph, Suspects);
  if (!Graph.ConflictsWithSnapshot && (ForSnapshot || !Graph.Residents.empty()))
    Graph.ConflictsWithSnapshot =
        ForSnapshot ? writesOthersData(Graph) : conflictsWithSnapshots(Graph);
  if (UnseenUses && !Graph.ConflictsWithSnapshot)
    FERRY_TRY(checkHiddenPointers(Graph));
  if (MayWrite && Graph.MustMerge && !Graph.ConflictsWithSnapshot)
    FERRY_TRY(checkWrites(Graph));
  if (!Graph.Returned.empty())
    keepOutOfFrame();
  Graph.Consulted.sort();
  Walked = true;
  return cudaSuccess;
}
