//===- MirrorChoice.cpp - Which regions stay on the device ----------------===//
//
// A mirror holds the host's bytes as they are, so it can have no pointer that
// the kernel follows. And an object must have one copy, so all the regions of a
// block use its mirror, or none does.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/CopyReport.h"
#include "runtime/capture/LaunchMirrors.h"
#include "runtime/memory/AddressKinds.h"

using namespace ferry;
using namespace ferry::rt;
using format::HostExtent;
using format::MinResidentSize;
using format::None;
using format::TypeKind;

static bool isCandidate(const HostRegion &R) {
  return R.storage() == Storage::Buffer &&
         (R.size() >= MinResidentSize ||
          (!R.empty() && ferry_heap_guard_at(R.Begin) > format::Guard::Open));
}

bool LaunchMirrors::hasCandidates(const CaptureGraph &Graph) {
  return std::any_of(
      Graph.Shared.begin(), Graph.Shared.end(),
      [&](RegionId Id) { return isCandidate(Graph.Regions[Id]); });
}

static MirrorExtent withInnerPages(HostRange Bytes, MirrorExtent::Kind Is) {
  const HostRange Pages = pagesInside(Bytes);
  return {{{Bytes.Begin, Bytes.End}, {Pages.Begin, Pages.End}}, Is};
}

/// \returns why the region has no block or variable that could stay.
static const char *findExtent(const CaptureGraph &Graph, RegionId Id,
                              MirrorExtent &Found) {
  const HostRegion &R = Graph.Regions[Id];
  // The first bytes may be those of a neighbor that ends at the pointer.
  const char *Inside = R.Begin + R.size() / 2;
  if (ferry_heap_find_guardable(Inside, &Found))
    return nullptr;
  HostExtent Whole;
  ferry_heap_find_other(Inside, __builtin_frame_address(0), &Whole);
  if (Whole.Kind == HostExtent::Block)
    return "the program has protected a part of it";
  if (Whole.Kind != HostExtent::Static)
    return "it is neither in a heap block nor in a global";
  const HostRange Piece = {Whole.Begin, Whole.End};
  if (const Segment In = segmentOf(Inside);
      In.InProgram && !In.Writable && Piece.size() >= MinResidentSize) {
    Found = withInnerPages(Piece, MirrorExtent::Constant);
    return nullptr;
  }
  HostRange Variable = {R.Base, R.Base + R.Node->Size};
  if (MirrorRef Known = findMirror(Inside))
    Variable = *Known;
  else if (!R.isRoot() || !Whole.Writable || Variable.size() < MinResidentSize)
    return "Ferry has not compiled the definition of its variable";
  Found = withInnerPages(Variable, MirrorExtent::Variable);
  return nullptr;
}

void LaunchMirrors::addCandidate(const CaptureGraph &Graph, RegionId Id,
                                 const char *Obstacle) {
  const HostRegion &R = Graph.Regions[Id];
  if (!R.Node->Links.empty() || (!Uses.empty() && Uses.back().contains(R)))
    return;
  Use Added;
  const char *Problem =
      Obstacle ? Obstacle : findExtent(Graph, Id, Added.Extent);
  if (!Problem) {
    static_cast<HostRange &>(Added) = {Added.Extent.Begin, Added.Extent.End};
    Added.Of = findMirror(Added.Begin);
    if (!Added.Of && R.From.Is == Certainty::Stray)
      Problem = "the pointer to it is in an array of unknown length";
    // No signal could be delivered on a guarded stack.
    if (const auto *Frame =
            static_cast<const char *>(__builtin_frame_address(0));
        Added.contains({Frame, Frame}))
      Problem = "it is a stack";
  }
  if (!Problem)
    Uses.push_back(std::move(Added));
  else if (isTracing() && R.size() >= MinResidentSize)
    traceCopy(*Graph.ThePlan, pathTo(Graph, Id), Problem);
}

/// A page with other members may hold a lock or a file's name, which Linux must
/// be able to read at any time.
static bool hasOnlyNumbers(const format::Type *Types, uint32_t Type) {
  if (Type == None)
    return false;
  const format::Type &T = Types[Type];
  if (T.Kind == TypeKind::Array)
    return T.Element != None && Types[T.Element].Size > 1 &&
           hasOnlyNumbers(Types, T.Element);
  return !T.Union &&
         std::all_of(T.Fields.begin(), T.Fields.end(), [&](const auto &F) {
           return hasOnlyNumbers(Types, F.Type);
         });
}

/// Whether the host may have sorted the pointer to \p R among others.
static bool isInOrderedSet(const CaptureGraph &Graph, const HostRegion &R) {
  if (!R.Node->Ordered || R.isRoot())
    return false;
  const format::Link &Link = *R.From.Link;
  const HostRegion &Parent = Graph.Regions[R.From.Parent];
  return Graph.typeOf(Link).Kind == TypeKind::Pointer &&
         (Link.Stride || Link.Doubtful || !Link.Dimensions.empty() ||
          Graph.elementsOf(Parent).size() > Parent.Node->Size);
}

static const char *findProblem(const CaptureGraph &Graph, RegionId Id) {
  const HostRegion &R = Graph.Regions[Id];
  const format::Node &Node = *R.Node;
  const uint32_t Type = Graph.typeOf(Id);
  if (!Node.Links.empty() || Node.IsView || Node.HidesPointers ||
      Node.HoldsAddresses || Node.HoldsDeviceAddresses ||
      (Node.Escapes && (Type == None || Graph.Types[Type].HasPointers)))
    return "the kernel may use pointers in it";
  if (Node.Freed)
    return "the kernel may free it";
  if (Node.Align > format::HostPageSize || isInOrderedSet(Graph, R))
    return "the kernel depends on its address";
  return nullptr;
}

void LaunchMirrors::addRegion(const CaptureGraph &Graph, RegionId Id, Use &To) {
  const HostRegion &R = Graph.Regions[Id];
  const format::Node &Node = *R.Node;
  To.Regions.push_back(Id);
  if (!To.Problem)
    To.Problem = To.contains(R) ? findProblem(Graph, Id)
                                : "the kernel may also use its neighbor";
  if (To.Problem || R.empty())
    return;
  const bool IsArray =
      Node.AccessedOutOfObject || Node.MayOverrun ||
      (!R.isRoot() && Graph.typeOf(*R.From.Link).Kind == TypeKind::Container);
  const HostRange Pages = {To.Extent.Pages.Begin, To.Extent.Pages.End};
  const bool MayRound =
      IsArray || hasOnlyNumbers(Graph.Types, Graph.typeOf(Id));
  auto Round = [&](HostRange Bytes) {
    const HostRange Around = pagesAround(Bytes).intersect(Pages);
    return HostRange{
        MayRound ? std::min(Bytes.Begin, Around.Begin) : Bytes.Begin,
        MayRound || Bytes.End == To.End ? std::max(Bytes.End, Around.End)
                                        : Bytes.End};
  };
  To.Needed.add(Round(R));
  if (!(R.mayBeWritten() || Node.Escapes) || !Graph.Returned.overlaps(R))
    return;
  const HostRange Written = IsArray || Node.Escapes
                                ? HostRange(R)
                                : R.intersect({R.Base + Node.Written.Begin,
                                               R.Base + Node.Written.End});
  // The compiler lets an index run this far into the members beside its array.
  constexpr size_t Slack = 256;
  const HostRange Inner =
      Written.size() < MinResidentSize
          ? Written
          : HostRange{Written.Begin + Slack, Written.End - Slack};
  if (!Graph.Marked.contains(Inner) || Graph.Constant.overlaps(Written) ||
      To.Extent.Is == MirrorExtent::Constant)
    To.Problem = "the kernel may write a part of it that does not come back";
  To.Written.add(Round(Written));
  To.WriteUnit = std::min(To.WriteUnit, Node.WriteUnit);
}

void LaunchMirrors::choose(const CaptureGraph &Graph,
                           const std::vector<void *> &Arguments,
                           const char *Obstacle) {
  clear();
  Hindered = Obstacle;
  for (RegionId Id : Graph.Shared)
    if (isCandidate(Graph.Regions[Id]))
      addCandidate(Graph, Id, Obstacle);
  std::sort(Uses.begin(), Uses.end(),
            [](const Use &A, const Use &B) { return A.Begin < B.Begin; });
  Uses.erase(
      std::unique(Uses.begin(), Uses.end(),
                  [](const Use &A, const Use &B) { return A.overlaps(B); }),
      Uses.end());
  if (Uses.empty())
    return;

  for (const std::vector<RegionId> *List : {&Graph.Shared, &Graph.Inner}) {
    for (RegionId Id : *List) {
      const HostRegion &R = Graph.Regions[Id];
      if (R.storage() != Storage::Buffer)
        continue;
      // An empty region may be at the very end of its block.
      forEachOverlap(Uses, {R.Begin - 1, R.End + 1}, [&](Use &Each, HostRange) {
        if (Each.overlaps(R) || Each.contains(R))
          addRegion(Graph, Id, Each);
      });
    }
  }
  for (Use &Each : Uses) {
    Each.Name = Each.Of && !isTracing() ? Each.Of->Name
                                        : pathTo(Graph, Each.Regions.front());
    for (const void *Argument : Arguments)
      if (const auto *First = static_cast<const char *>(Argument);
          Each.contains({First, First + 1}))
        Each.Problem = "an argument of the launch is in it";
    Each.Needed.sort();
    Each.Written.sort();
    for (HostRange Bytes : Each.Needed.ranges())
      Each.Guardable.add(pagesInside(Bytes));
  }
  dropProblems(*Graph.ThePlan);
}
