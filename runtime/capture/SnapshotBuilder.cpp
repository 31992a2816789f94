//===- SnapshotBuilder.cpp - Send a variable to a device ------------------===//
//
// Kernels follow different pointers in a variable, and a copy that a kernel may
// be reading cannot be changed. So each kernel has its own copy of the objects
// whose pointers it follows. Objects without such pointers, which hold most of
// the bytes, are shared with the earlier snapshots.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/SnapshotBuilder.h"

#include "runtime/capture/CopyReport.h"
#include "runtime/capture/GraphWalker.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/Oracle.h"

using namespace ferry;
using namespace ferry::rt;

namespace {

class SnapshotBuilder {
public:
  SnapshotBuilder(const Plan &P, DeviceContext &In, Snapshot &Taken)
      : P(P), In(In), Taken(Taken) {}

  cudaError_t run(const format::Root &Root,
                  const std::vector<SnapshotTable::Handle> &Known,
                  bool &Outdated);

private:
  cudaError_t overlayEarlier(HostRange Bytes, char *Copy);
  cudaError_t findChangedStructure(bool &Changed);
  void shareRegions();
  cudaError_t send();

  const Plan &P;
  DeviceContext &In;
  Snapshot &Taken;
  std::vector<SnapshotTable::Handle> Earlier;
  cudaStream_t Stream = nullptr;
  GraphWalker Walker;
  Placement Layout;
  BufferPacker Packer;
};

} // namespace

/// \p Copy has the host's \p Bytes. This gives those that are in an earlier
/// snapshot the values that the host had then.
cudaError_t SnapshotBuilder::overlayEarlier(HostRange Bytes, char *Copy) {
  cudaError_t Error = cudaSuccess;
  for (const SnapshotTable::Handle &Old : Earlier)
    forEachOverlap(Old->Mappings, Bytes, [&](const Mapping &M, HostRange Part) {
      if (!Error)
        Error = P.Api.MemcpyAsync(Copy + (Part.Begin - Bytes.Begin),
                                  M.copyOf(Part.Begin), Part.size(),
                                  cudaMemcpyDeviceToHost, Stream);
      if (cudaError_t Waited = P.Api.StreamSynchronize(Stream); !Error)
        Error = Waited;
      Old->forEachRelocation(Part, [&](const Relocation &R) {
        HostRange Field = Part.intersect({R.Field, R.Field + sizeof R.OnHost});
        std::memcpy(Copy + (Field.Begin - Bytes.Begin),
                    reinterpret_cast<const char *>(&R.OnHost) +
                        (Field.Begin - R.Field),
                    Field.size());
      });
    });
  return Error;
}

/// Whether the traversal has read a byte that the earlier snapshots have with
/// another value.
cudaError_t SnapshotBuilder::findChangedStructure(bool &Changed) {
  const CaptureGraph &Graph = Walker.graph();
  RangeSet Holders;
  for (const HostRegion &R : Graph.Regions)
    if (!R.Node->Links.empty())
      Holders.add(R);
  Holders.sort();
  for (HostRange Each : Holders.ranges()) {
    std::vector<char> Old(Each.Begin, Each.End);
    FERRY_TRY(overlayEarlier(Each, Old.data()));
    forEachOverlap(
        Graph.Consulted.ranges(), Each, [&](HostRange, HostRange Part) {
          Changed |= !std::equal(Part.Begin, Part.End,
                                 Old.data() + (Part.Begin - Each.Begin));
        });
  }
  return cudaSuccess;
}

/// Takes the regions that have no pointers and no neighbors from the earlier
/// snapshots, where those have them.
void SnapshotBuilder::shareRegions() {
  const CaptureGraph &Graph = Walker.graph();
  Layout.place(Graph, /*Prefix=*/0, /*StageAll=*/true);
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (!R.Node->Links.empty() || Layout.of(Id).How != Transfer::Staged)
      continue;
    for (const SnapshotTable::Handle &Old : Earlier) {
      char *Copy = Old->findCopy(R);
      if (!Copy || (Copy - R.Begin) & (R.Node->Align - 1))
        continue;
      Walker.useResidentCopy(Id, Copy);
      Taken.Mappings.push_back({R, Copy, Graph.ownerOf(Id)});
      Old->forEachRelocation(R, [&](const Relocation &Each) {
        Taken.Relocations.push_back(Each);
      });
      for (const std::shared_ptr<PersistentBuffer> &Buffer : Old->Buffers)
        if (!std::count(Taken.Buffers.begin(), Taken.Buffers.end(), Buffer))
          Taken.Buffers.push_back(Buffer);
      break;
    }
  }
}

cudaError_t SnapshotBuilder::send() {
  Layout.place(Walker.graph(), /*Prefix=*/0, /*StageAll=*/!Earlier.empty());
  if (!Layout.allocationSize()) {
    Packer.pack(Layout, /*Allocation=*/nullptr);
    return cudaSuccess;
  }
  FERRY_TRY(In.allocatePersistent(P.Api, Layout.allocationSize(),
                                  Taken.Buffers.emplace_back()));
  Taken.Buffers.back()->Targets.assign(Taken.Buffers.begin(),
                                       Taken.Buffers.end() - 1);
  Packer.pack(Layout, Taken.Buffers.back()->address());
  for (const Mapping &M : Packer.mappings()) {
    Taken.Mappings.push_back(M);
    if (!Earlier.empty())
      FERRY_TRY(overlayEarlier(M, Packer.inImage(M.Copy)));
  }
  if (!Earlier.empty())
    Packer.relocate();
  describeBuffer(Packer, /*Returned=*/{});
  // Once it is there, any stream can read it.
  cudaError_t Error = Packer.upload(In, nullptr, Stream);
  FERRY_TRY(P.Api.StreamSynchronize(Stream));
  return Error;
}

cudaError_t
SnapshotBuilder::run(const format::Root &Root,
                     const std::vector<SnapshotTable::Handle> &Known,
                     bool &Outdated) {
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  Walker.reset(P, /*Frame=*/nullptr);
  RegionId Top = Walker.addVariable(Root);
  FERRY_TRY(Walker.walk(GraphWalker::Purpose::Snapshot));
  if (Walker.graph().ConflictsWithSnapshot)
    return cudaSuccess;
  if (Walker.graph().WritesBack)
    return refuse(P,
                  "it may write a part of '" + Variable.Name +
                      "', which is [[ferry::manual]]",
                  "drop that attribute or [[ferry::writeback]]");
  if (Walker.hasUnseenUses())
    warnOfUnseenUses(Walker.graph(), /*Returned=*/{});

  RelaxedCapture Relaxed(P.Api);
  FERRY_TRY(In.ownStream(P.Api, Stream));
  Earlier = Known;
  if (!Earlier.empty())
    FERRY_TRY(findChangedStructure(Outdated));
  if (Outdated)
    Earlier.clear();
  if (!Earlier.empty())
    shareRegions();
  FERRY_TRY(send());

  reportCopies(Layout);
  Taken.Manual = Variable.Manual;
  Taken.Address = Packer.deviceAddress(Top);
  for (const Relocation &Each : Packer.relocations())
    Taken.Relocations.push_back(Each);
  std::sort(Taken.Relocations.begin(), Taken.Relocations.end(),
            [](const Relocation &A, const Relocation &B) {
              return A.Field < B.Field;
            });
  std::sort(
      Taken.Mappings.begin(), Taken.Mappings.end(),
      [](const Mapping &A, const Mapping &B) { return A.Begin < B.Begin; });
  return cudaSuccess;
}

cudaError_t rt::takeSnapshot(const Plan &P, const format::Root &Root,
                             DeviceContext &In,
                             const std::vector<SnapshotTable::Handle> &Earlier,
                             Snapshot &Taken, bool &Outdated) {
  assert(Root.Kind == format::Route::Cached && "the root has no snapshot");
  return SnapshotBuilder(P, In, Taken).run(Root, Earlier, Outdated);
}
