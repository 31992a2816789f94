//===- WriteCheck.cpp - Refuse writes that would be lost ------------------===//
//
// A mark belongs to host bytes, and not to the path on which it was written. So
// the marks of all paths are gathered in one set, and a container that lies in
// that set adds its elements, until nothing more is needed or found.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/WriteCheck.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/MarkedVariables.h"
#include "runtime/capture/ObjectLayout.h"

#include <functional>

using namespace ferry;
using namespace ferry::rt;
using format::TypeKind;

namespace {

/// How many owners of a region are looked at, to save a search.
constexpr size_t MaxOwnerChain = 8;

class WriteCheck {
public:
  explicit WriteCheck(CaptureGraph &Graph) : Graph(Graph) {}
  cudaError_t run();

private:
  bool isResolved(const HostRegion &R) const;
  HostRange writtenBytes(const HostRegion &R) const;
  bool isLost(RegionId Id) const;
  void addMarksOfGraph();
  void propagate();
  void searchOwners(Depth How);
  cudaError_t checkReadOnly();

  CaptureGraph &Graph;
  /// The regions that the kernel may change.
  std::vector<RegionId> Changing;
};

} // namespace

/// Whether \p R holds all that its pointer lies in, whatever its own type is.
bool WriteCheck::isResolved(const HostRegion &R) const {
  if (R.isRoot() || R.isView())
    return false;
  TypeKind Kind = Graph.typeOf(*R.From.Link).Kind;
  return Kind == TypeKind::Pointer ||
         (Kind == TypeKind::Reference && R.Node->AccessedOutOfObject);
}

/// Bytes of which the kernel is expected to write some.
HostRange WriteCheck::writtenBytes(const HostRegion &R) const {
  const format::Node &Node = *R.Node;
  if (!R.mayBeWritten())
    return R;
  HostRange Objects = Graph.elementsOf(R);
  if (isResolved(R))
    Objects = {R.Base - (Node.Backward ? Node.Size : 0),
               R.Base + (Node.Forward || !Node.Backward ? Node.Size : 0)};
  return {Objects.Begin + Node.Written.Begin,
          Objects.End - Node.Size + Node.Written.End};
}

bool WriteCheck::isLost(RegionId Id) const {
  const HostRegion &R = Graph.Regions[Id];
  return R.mayBeWritten() && !R.WriteBack &&
         !Graph.Marked.overlaps(writtenBytes(R));
}

void WriteCheck::addMarksOfGraph() {
  RangeSet Reached;
  bool AnyMembers = false;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (Graph.isArgument(Id))
      continue;
    if (R.WriteBack) {
      Graph.Marked.add(R);
      Graph.Marked.add(Graph.elementsOf(R));
      continue;
    }
    Reached.add(R);
    AnyMembers |= Graph.typeOf(Id) != format::None &&
                  Graph.Types[Graph.typeOf(Id)].HasMarks;
  }
  if (AnyMembers)
    for (const KnownObject &Each : Graph.knownObjects())
      addMarkedMembers(Graph.Types, Each.Type, Each, Each, Graph.Marked);
  Reached.sort();
  findMarkedVariables(Reached, Graph.Marked);
}

/// Marks the targets of the containers and references that lie in marked bytes.
void WriteCheck::propagate() {
  for (;;) {
    Graph.Marked.sort();
    if (std::all_of(Changing.begin(), Changing.end(), [&](RegionId Id) {
          return Graph.Marked.contains(Graph.Regions[Id]);
        }))
      return;
    std::vector<RegionId> Added;
    for (RegionId Id = Graph.Roots.size(); Id < Graph.Regions.size(); ++Id) {
      HostRegion &R = Graph.Regions[Id];
      if (!R.WriteBack && (R.isView() || passesMarkOn(Graph, *R.From.Link)) &&
          (Graph.Regions[R.From.Parent].WriteBack ||
           Graph.Marked.contains({R.From.Address, R.From.Address + 1}))) {
        R.WriteBack = true;
        Added.push_back(Id);
      }
    }
    if (Added.empty())
      return;
    for (RegionId Id : Added)
      Graph.Marked.add(Graph.Regions[Id]);
  }
}

/// A view, a reference or a pointer may lead into a marked container through
/// which the kernel itself does not go.
void WriteCheck::searchOwners(Depth How) {
  RangeSet Wanted;
  for (RegionId Id : Changing) {
    // The way from a variable through its own containers has met all its marks.
    const HostRegion *R = &Graph.Regions[Id];
    if (Graph.Marked.contains(*R))
      continue;
    for (size_t Steps = 0; Steps < MaxOwnerChain && !R->isRoot() &&
                           Graph.typeOf(*R->From.Link).Contents.Owns;
         ++Steps)
      R = &Graph.Regions[R->From.Parent];
    if (R->isRoot() || R->From.Link->HostLocal)
      continue;
    Wanted.add(*R);
    Wanted.add(Graph.Regions[Id]);
  }
  if (Wanted.empty())
    return;
  Wanted.sort();
  std::vector<TypedObjects> Known;
  for (const KnownObject &Each : Graph.knownObjects())
    if (const HostRegion &R = Graph.Regions[Each.Region]; !R.MayBeDead)
      Known.push_back(
          {Each, Graph.Types, &Graph.ThePlan->Image, Each.Type, R.WriteBack});
  findMarkedContents(std::move(Known), How, Wanted, Graph.Marked);
  propagate();
}

static bool hasAnyMark(const Plan &P) {
  auto IsMarked = [](const format::Node &N) {
    return !N.WriteBack.empty() ||
           std::any_of(N.Links.begin(), N.Links.end(),
                       std::mem_fn(&format::Link::WriteBack));
  };
  const format::Kernel &K = P.Kernel;
  return K.WriteBack || std::any_of(K.Nodes.begin(), K.Nodes.end(), IsMarked) ||
         std::any_of(K.Roots.begin(), K.Roots.end(),
                     [&](const format::Root &R) {
                       return P.Manifest.Variables[R.Variable].WriteBack;
                     });
}

/// A kernel in whose file nothing is marked is compiled to read its variables
/// from a parameter or as constants. The mark may be in another file, though.
/// A raw pointer brings the bytes around its target too, which the kernel is
/// unlikely to write. So those that it must not write only lose their mark.
cudaError_t WriteCheck::checkReadOnly() {
  const bool UsesHeap = Graph.ThePlan->Kernel.UsesHeap;
  const bool MayAlias = UsesHeap || hasAnyMark(*Graph.ThePlan);
  RangeSet &Unmarked = Graph.Constant;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    bool IsReadOnly = R.storage() == Storage::Param
                          ? R.isRoot() || R.From.Link->HostLocal
                          : R.isRoot() && !MayAlias;
    if (!IsReadOnly || Graph.isArgument(Id) || !Graph.WritesBack ||
        !Graph.Returned.overlaps(R) || !Graph.Marked.overlaps(R))
      continue;
    if (!UsesHeap)
      return refuse(*Graph.ThePlan,
                    "it may write '" + pathTo(Graph, Id) +
                        "' by another path, but was compiled to only read it",
                    "declare it [[ferry::writeback]] in the kernel's file");
    Unmarked.add(R);
  }
  if (Unmarked.empty())
    return cudaSuccess;
  Unmarked.sort();
  RangeSet Rest;
  for (HostRange Each : Graph.Marked.ranges())
    Unmarked.split(Each, [&](HostRange Part, bool IsUnmarked) {
      if (!IsUnmarked)
        Rest.add(Part);
    });
  Graph.Marked = std::move(Rest);
  return cudaSuccess;
}

cudaError_t WriteCheck::run() {
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (const HostRegion &R = Graph.Regions[Id];
        (R.mayBeWritten() || R.Node->Escapes) &&
        (!R.empty() || R.storage() == Storage::Resident))
      Changing.push_back(Id);
  if (Changing.empty())
    return cudaSuccess;

  addMarksOfGraph();
  propagate();
  searchOwners(Depth::Shallow);
  // That can take long, so it is tried only where the launch would fail.
  if (std::any_of(Changing.begin(), Changing.end(),
                  [&](RegionId Id) { return isLost(Id); }))
    searchOwners(Depth::Deep);

  for (RegionId Id : Changing) {
    const HostRegion &R = Graph.Regions[Id];
    bool InBuffer = R.storage() == Storage::Buffer;
    if (R.mayBeWritten() && !InBuffer)
      return refuse(*Graph.ThePlan,
                    "it may write host data through '" + pathTo(Graph, Id) +
                        "', but that data is const or [[ferry::manual]]",
                    "keep it in device memory, or drop the attribute");
    if (isLost(Id))
      return refuse(*Graph.ThePlan,
                    "it may write host data through '" + pathTo(Graph, Id) +
                        "', but has only a copy of it",
                    writeBackFix(Graph, Id));
    Graph.WritesBack |= R.mayBeWritten();
    if (InBuffer && (R.mayBeWritten() || Graph.Marked.overlaps(R)))
      Graph.Returned.add(R);
  }
  Graph.Returned.sort();
  return checkReadOnly();
}

cudaError_t rt::checkWrites(CaptureGraph &Graph) {
  return WriteCheck(Graph).run();
}

bool rt::isMarkedInPlace(const CaptureGraph &Graph, const PointerSite &Site,
                         const char *Target) {
  const bool Inherits = passesMarkOn(Graph, *Site.Link);
  if (Site.Link->WriteBack || Graph.ThePlan->Kernel.WriteBack ||
      (Inherits && Graph.Regions[Site.Parent].WriteBack))
    return true;
  if (Site.Link->ByValue || Graph.targetOf(*Site.Link).InBlock)
    return false;
  RangeSet Wanted, Marked;
  Wanted.add({Target, Target + Graph.targetOf(*Site.Link).Size});
  if (Inherits)
    Wanted.add({Site.Address, Site.Address + 1});
  Wanted.sort();
  findMarkedVariables(Wanted, Marked);
  findMarkedContents({}, Depth::Shallow, Wanted, Marked);
  return !Marked.empty();
}

std::string rt::writeBackFix(const CaptureGraph &Graph, RegionId Id) {
  std::string Subject = "it";
  for (const HostRegion *R = &Graph.Regions[Id]; !R->isRoot();
       R = &Graph.Regions[R->From.Parent]) {
    const format::Link &Link = *R->From.Link;
    const format::Type &Type = Graph.typeOf(Link);
    if (Type.Kind == TypeKind::Pointer)
      break;
    std::string Name = Link.Parameter;
    if (Link.Path.empty() && R->From.Parent < Graph.Roots.size() &&
        Graph.isArgument(R->From.Parent))
      Name = *Graph.Roots[R->From.Parent].Name;
    if (!Name.empty() && !Type.Contents.Owns) {
      Subject = "the parameter '" + Name + "'";
      break;
    }
  }
  return "declare " + Subject +
         " [[ferry::writeback]], or keep it in device memory";
}
