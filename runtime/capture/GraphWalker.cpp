//===- GraphWalker.cpp - Find the objects that a launch needs -------------===//
//
// The walk is breadth-first, from the roots along the links of the plan, so a
// long list needs no deep stack.
//
// Two copies of one object do no harm unless the kernel can tell them apart, by
// writing one or by comparing addresses. So in the common case, a tree of
// containers that is only read, nothing is sorted or looked up.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/GraphWalker.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/ContainerBatches.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/WriteCheck.h"
#include "runtime/memory/DeviceContext.h"

#include <algorithm>
#include <dlfcn.h>

using namespace ferry;
using namespace ferry::rt;
using format::ContainerLayout;
using format::TypeKind;

/// The most dimensions of the arrays around one pointer.
static constexpr size_t MaxArrayDepth = 32;

void GraphWalker::reset(const Plan &P, char *Frame) {
  Graph.reset(P);
  TheFrame = Frame;
  NextToScan = 0;
  Visited.clear();
  Unresolved.clear();
  Walked = false;
}

HostRegion &GraphWalker::addRegion(const char *Base, const format::Node &Node,
                                   const PointerSite &From) {
  Graph.MustMerge |= Node.AddressSignificant || !Node.Written.empty();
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
  // [[ferry::writeback]] extends to what an object contains or refers to, but
  // not through a raw pointer or a closure's capture.
  Added.WriteBack = Link.WriteBack ||
                    (Graph.Regions[From.Parent].WriteBack && !Link.HostLocal &&
                     Graph.typeOf(Link).Kind != TypeKind::Pointer);
  return Added;
}

RegionId GraphWalker::addVariable(const format::Root &Root) {
  const Plan &P = *Graph.ThePlan;
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  const char *Address = P.Image.Variables[Root.Variable].Address;
  HostRegion &Added =
      addRoot(Address, Root.Node,
              {&Variable.Name, Address, Variable.Type, /*IsArgument=*/false});
  Added.WriteBack = Variable.WriteBack;
  if (Root.Kind == format::Route::Param)
    Added.setParamCopy(TheFrame + Root.FrameOffset);
  return Graph.Regions.size() - 1;
}

void GraphWalker::addArgument(const format::Argument &Argument,
                              const char *Original, char *Copy) {
  HostRegion &Added =
      addRoot(Original, Argument.Node,
              {&Argument.Name, &Argument, Argument.Type, /*IsArgument=*/true});
  Added.Begin = Original;
  Added.End = Original + Graph.Types[Argument.Type].Size;
  Added.setParamCopy(Copy);
}

/// For a region that other pointers may lead to as well, perhaps in a cycle.
/// It is scanned only once, and is not copied if a snapshot has its bytes.
void GraphWalker::deduplicate(HostRegion &Added) {
  if (Added.Scan) {
    Added.Scan = Visited.insert({Added.Base, Added.End, Added.Node}).second;
    Graph.MustMerge |= !Added.Scan;
  } else if (char *Copy = Graph.findResidentCopy(Added.Begin, Added.End)) {
    Added.setResidentCopy(Copy);
  }
}

void GraphWalker::leaveUnrelocated(const PointerSite &Site) {
  if (Graph.Regions[Site.Parent].mayBeWritten())
    Graph.Unrelocated.push_back(Site);
}

cudaError_t GraphWalker::followContainer(const PointerSite &Site) {
  const Plan &P = *Graph.ThePlan;
  const format::Node &Target = Graph.targetOf(*Site.Link);
  const ContainerLayout &Rule = Graph.typeOf(*Site.Link).Contents;
  const char *First = nullptr;
  size_t Count = Graph.countElements(Site.Link->Type, Site.Address, First);
  bool MayBeOnDevice = !Rule.OnHost || !Target.Written.empty();
  if (!First || (!Count && !Target.AddressSignificant) ||
      (MayBeOnDevice && isOnDevice(P.Api, First))) {
    leaveUnrelocated(Site);
    return cudaSuccess;
  }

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
  Added.Begin = First;
  Added.End = End;
  if (!Rule.Owns) {
    // Many views of one string should not each bring a copy of it.
    Graph.MustMerge = true;
    deduplicate(Added);
  }
  return cudaSuccess;
}

/// A function pointer or a vtable pointer passes as it is, unless it leads to
/// the host's code.
static cudaError_t checkCodePointer(const CaptureGraph &Graph,
                                    const PointerSite &Site) {
  const auto *Pointer = readAs<const char *>(Site.Address);
  if (Dl_info Where; !Pointer || !dladdr(Pointer, &Where))
    return cudaSuccess;
  if (Graph.typeOf(*Site.Link).Kind == TypeKind::Code)
    return refuse(*Graph.ThePlan,
                  "'" + pathTo(Graph, Site) + "' is the address of host code",
                  "call the function by name, or choose it in the kernel");
  return refuse(*Graph.ThePlan,
                "it makes a virtual call on the host object '" +
                    pathTo(Graph, Site) + "', or uses a virtual base",
                "call the function on the object's own type, declare "
                "it final, or construct the object in device code");
}

cudaError_t GraphWalker::follow(const PointerSite &Site) {
  const format::Link &Link = *Site.Link;
  TypeKind Kind = Graph.typeOf(Link).Kind;
  if (Kind == TypeKind::Container)
    return followContainer(Site);
  if (Kind == TypeKind::Code || Kind == TypeKind::VTable)
    return checkCodePointer(Graph, Site);

  const auto *Pointer = readAs<const char *>(Site.Address);
  if (!Pointer || (!Link.HostLocal && isOnDevice(Graph.ThePlan->Api, Pointer)))
    leaveUnrelocated(Site);
  else if (Kind == TypeKind::Pointer ||
           Graph.targetOf(Link).AccessedOutOfObject)
    Unresolved.push_back(Site);
  else if (Link.FrameOffset != format::None)
    addTarget(Pointer, Site).setParamCopy(TheFrame + Link.FrameOffset);
  else
    deduplicate(addTarget(Pointer, Site));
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
    uint64_t Selector = 0;
    assert(Condition.Selector.size() <= sizeof Selector && "selector too wide");
    std::memcpy(&Selector, Object + Shifts[Depth] + Condition.Selector.Begin,
                Condition.Selector.size());
    if (Selector != Condition.Tag)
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
  // A copy, since following a link adds regions.
  const HostRegion R = Graph.Regions[Id];
  auto [First, End] = Graph.elementsOf(R);
  size_t Stride = std::max<size_t>(R.Node->Size, 1);
  uint64_t Shifts[MaxArrayDepth + 1];
  Shifts[0] = 0;
  for (const format::Link &Link : R.Node->Links) {
    if (MayBatch && canBatch(Graph, R, Link)) {
      FERRY_TRY(addBatch(Id, Link));
      continue;
    }
    for (const char *Object = First; Object < End; Object += Stride) {
      if (Link.Dimensions.empty() && Link.Conditions.empty())
        FERRY_TRY(follow({&Link, Object + Link.Offset, Id}));
      else if (Link.Dimensions.size() <= MaxArrayDepth)
        FERRY_TRY(followInArrays({&Link, nullptr, Id}, Object, 0, Shifts));
      else
        return refuse(*Graph.ThePlan,
                      "'" + pathTo(Graph, Id) + Link.Path +
                          "' is inside more than " +
                          std::to_string(MaxArrayDepth) + " arrays",
                      "use fewer dimensions");
    }
  }
  return cudaSuccess;
}

cudaError_t GraphWalker::scanNewRegions() {
  for (; NextToScan < Graph.Regions.size(); ++NextToScan)
    if (Graph.Regions[NextToScan].Scan)
      FERRY_TRY(scan(NextToScan));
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

void GraphWalker::addResolved(const PointerSite &Site,
                              const Resolution &Found) {
  HostRegion &Added = addTarget(readAs<const char *>(Site.Address), Site);
  Added.Begin = Found.Begin;
  Added.End = Found.End;
  if (Found.Kind == Resolution::InSnapshot)
    return Added.setResidentCopy(Found.ResidentCopy);

  // The region lies in another, whose copy it must share.
  Graph.MustMerge = true;
  Added.Scan &= Found.HoldsWholeObject;
  if (Found.Kind == Resolution::InRegion)
    deduplicate(Added);
  else if (Added.Scan)
    Added.Scan = Visited.insert({Added.Begin, Added.End, Added.Node}).second;
}

/// Iterates to a fixed point, since what one pointer leads to can hold the
/// container that another points into.
cudaError_t GraphWalker::resolvePointers() {
  for (bool Changed = true; Changed && !Unresolved.empty();) {
    Changed = false;
    Resolver.index(Graph);
    size_t Kept = 0;
    // Scanning appends to Unresolved.
    for (size_t I = 0; I < Unresolved.size(); ++I) {
      PointerSite Site = Unresolved[I];
      Resolution Found;
      FERRY_TRY(Resolver.resolve(Site, Found));
      if (Found.Kind == Resolution::Unknown) {
        Unresolved[Kept++] = Site;
      } else {
        addResolved(Site, Found);
        Changed = true;
      }
      FERRY_TRY(scanNewRegions());
    }
    Unresolved.resize(Kept);
  }
  FERRY_TRY(Resolver.checkUnresolved(Unresolved));
  Graph.Unrelocated.insert(Graph.Unrelocated.end(), Unresolved.begin(),
                           Unresolved.end());
  return cudaSuccess;
}

cudaError_t GraphWalker::walk(Batching Mode) {
  assert(!Walked && "reset() comes before each walk");
  MayBatch = Mode == Batching::On;
  FERRY_TRY(scanNewRegions());
  if (Graph.MustMerge || !Unresolved.empty())
    FERRY_TRY(splitBatches());
  if (!Unresolved.empty())
    FERRY_TRY(resolvePointers());
  // A region that may be written has set MustMerge.
  if (Graph.MustMerge)
    FERRY_TRY(checkWrites(Graph));
  Walked = true;
  return cudaSuccess;
}
