//===- WriteBack.cpp - Give the host what a kernel wrote ------------------===//
//
// The staging image comes back whole. Its pointers are turned into host
// addresses again, and it is checked. Only then is anything of the host's
// changed.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/WriteBack.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/WriteCheck.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::Interval;

namespace {

class WriteBack {
public:
  explicit WriteBack(BufferPacker &Packer)
      : Packer(Packer), Layout(Packer.placement()), Graph(Layout.graph()),
        ByDeviceAddress(Packer.mappings()) {
    for (const std::vector<Mapping> *Resident : Graph.Residents)
      ByDeviceAddress.insert(ByDeviceAddress.end(), Resident->begin(),
                             Resident->end());
    std::sort(
        ByDeviceAddress.begin(), ByDeviceAddress.end(),
        [](const Mapping &A, const Mapping &B) { return A.Copy < B.Copy; });
  }

  cudaError_t restorePointers();
  cudaError_t checkUnmarkedMembers();
  cudaError_t commit(cudaStream_t Stream);

private:
  const char *toHostAddress(const char *Pointer) const;
  cudaError_t restore(const PointerSite &Site, RegionId Target);
  bool isUnchangedOutsideMarks(RegionId Id, const char *Object);
  void commitStaged(RegionId Id);

  BufferPacker &Packer;
  const Placement &Layout;
  const CaptureGraph &Graph;
  std::vector<Mapping> ByDeviceAddress;
};

} // namespace

/// The original of \p Pointer if it points into a copy or to its end, and
/// otherwise \p Pointer itself.
const char *WriteBack::toHostAddress(const char *Pointer) const {
  auto After = std::upper_bound(
      ByDeviceAddress.begin(), ByDeviceAddress.end(), Pointer,
      [](const char *At, const Mapping &M) { return At < M.Copy; });
  if (After == ByDeviceAddress.begin())
    return Pointer;
  const Mapping &M = After[-1];
  return Pointer - M.Copy <= M.End - M.Begin ? M.Begin + (Pointer - M.Copy)
                                             : Pointer;
}

/// Undoes the relocation at \p Site in the image. \p Target is the region that
/// the pointer was relocated to, or format::None.
cudaError_t WriteBack::restore(const PointerSite &Site, RegionId Target) {
  if (!Layout.of(Site.Parent).isInImage())
    return cudaSuccess;
  bool Changed = false;
  Graph.forEachPointer(Site, [&](const char *Field) {
    char *Staged = Packer.stagedAddress(Site.Parent, Field);
    if (!Staged)
      return;
    const auto *Before = readAs<const char *>(Field);
    const auto *After = readAs<const char *>(Staged);
    // A relocated pointer can lie outside its copy, as the end of a vector's
    // capacity does. So no search would find it.
    bool IsAsPacked = Target != format::None && Before &&
                      After == Packer.deviceAddress(Target, Before);
    After = IsAsPacked ? Before : toHostAddress(After);
    Changed |= After != Before;
    storeAs(Staged, After);
  });

  // A pointer or a view may be pointed elsewhere, but an owner must keep the
  // elements that it has.
  const format::Type &Type = Graph.typeOf(*Site.Link);
  if (Type.Kind != format::TypeKind::Container ||
      (!Type.Contents.Owns &&
       Type.Contents.How != format::ContainerLayout::Custom))
    return cudaSuccess;
  const char *Staged = Packer.stagedAddress(Site.Parent, Site.Address);
  const char *First = nullptr;
  if (Staged && Packer.stagedAddress(Site.Parent, Site.Address + Type.Size - 1))
    Changed |= Graph.countElements(Site.Link->Type, Staged, First) !=
               Graph.countElements(Site.Link->Type, Site.Address, First);
  if (!Changed)
    return cudaSuccess;
  return refuse(*Graph.ThePlan,
                "it resized or replaced the container '" + pathTo(Graph, Site) +
                    "', so nothing was written back",
                "give it its size on the host, and write only its elements");
}

cudaError_t WriteBack::restorePointers() {
  for (RegionId Id = Graph.Roots.size(); Id < Graph.Regions.size(); ++Id)
    FERRY_TRY(restore(Graph.Regions[Id].From, Id));
  for (const PointerSite &Site : Graph.Unrelocated)
    FERRY_TRY(restore(Site, format::None));
  return cudaSuccess;
}

/// Compares the bytes of \p Object that the kernel may write, and that are in
/// no member marked [[ferry::writeback]], with their copy.
bool WriteBack::isUnchangedOutsideMarks(RegionId Id, const char *Object) {
  const format::Node &Node = *Graph.Regions[Id].Node;
  int64_t Next = Node.Written.Begin;
  auto IsUnchangedUpTo = [&](int64_t End) {
    End = std::min(End, Node.Written.End);
    return Next >= End ||
           !std::memcmp(Object + Next, Packer.stagedAddress(Id, Object + Next),
                        End - Next);
  };
  for (Interval Member : Node.WriteBack) {
    if (!IsUnchangedUpTo(Member.Begin))
      return false;
    Next = std::max(Next, Member.End);
  }
  return IsUnchangedUpTo(Node.Written.End);
}

cudaError_t WriteBack::checkUnmarkedMembers() {
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (!R.mayBeWritten() || R.WriteBack || !Layout.of(Id).isInImage())
      continue;
    auto [First, Last] = Graph.elementsOf(R);
    size_t Stride = std::max<size_t>(R.Node->Size, 1);
    for (const char *Object = First; Object < Last; Object += Stride)
      if (!isUnchangedOutsideMarks(Id, Object))
        return refuse(
            *Graph.ThePlan,
            "it wrote a member of '" + pathTo(Graph, Id) +
                "' that does not come back, so nothing was written back",
            WriteBackFix);
  }
  return cudaSuccess;
}

/// Copies the bytes that may be written and are marked, in each element.
void WriteBack::commitStaged(RegionId Id) {
  const HostRegion &R = Graph.Regions[Id];
  const format::Node &Node = *R.Node;
  auto Copy = [&](const char *Begin, const char *End) {
    Begin = std::max(Begin, R.Begin);
    End = std::min(End, R.End);
    if (Begin < End)
      std::memcpy(const_cast<char *>(Begin), Packer.stagedAddress(Id, Begin),
                  End - Begin);
  };
  if (R.WriteBack && Node.AccessedOutOfObject &&
      Node.Written.size() == Node.Size)
    return Copy(R.Begin, R.End);

  auto [First, Last] = Graph.elementsOf(R);
  size_t Stride = std::max<size_t>(Node.Size, 1);
  for (const char *Object = First; Object < Last; Object += Stride) {
    if (R.WriteBack) {
      Copy(Object + Node.Written.Begin, Object + Node.Written.End);
      continue;
    }
    for (Interval Member : Node.WriteBack)
      Copy(Object + std::max(Member.Begin, Node.Written.Begin),
           Object + std::min(Member.End, Node.Written.End));
  }
}

cudaError_t WriteBack::commit(cudaStream_t Stream) {
  const Cuda &Api = Graph.ThePlan->Api;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (const HostRegion &R = Graph.Regions[Id];
        R.mayBeWritten() && Layout.of(Id).How == Transfer::Direct)
      FERRY_TRY(Api.MemcpyAsync(const_cast<char *>(R.Begin),
                                Packer.deviceAddress(Id, R.Begin), R.size(),
                                cudaMemcpyDeviceToHost, Stream));
  FERRY_TRY(Api.StreamSynchronize(Stream));
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (Graph.Regions[Id].mayBeWritten() && Layout.of(Id).isInImage())
      commitStaged(Id);
  return cudaSuccess;
}

cudaError_t rt::writeBack(BufferPacker &Packer, cudaStream_t Stream) {
  assert(Packer.placement().graph().WritesBack && "nothing is written back");
  FERRY_TRY(Packer.download(Stream));
  WriteBack Steps(Packer);
  FERRY_TRY(Steps.restorePointers());
  FERRY_TRY(Steps.checkUnmarkedMembers());
  return Steps.commit(Stream);
}
