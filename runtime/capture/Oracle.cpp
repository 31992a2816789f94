//===- Oracle.cpp - Tell the simulator what was carried -------------------===//

#include "runtime/capture/Oracle.h"

#include "runtime/capture/AccessPaths.h"

#include <map>

using namespace ferry;
using namespace ferry::rt;

static void sortByAddress(std::vector<CarriedBytes> &Carried) {
  std::sort(Carried.begin(), Carried.end(),
            [](const CarriedBytes &A, const CarriedBytes &B) {
              return A.Begin < B.Begin;
            });
}

/// A name takes time to make, so a graph's later regions go without.
static constexpr size_t MaxNamedRegions = 256;

/// The names of the copies in a buffer, by their offsets.
static std::map<size_t, std::string> nameCopies(const Placement &Layout) {
  const CaptureGraph &Graph = Layout.graph();
  std::map<size_t, std::string> Names;
  for (const Block &Each : Layout.blocks())
    if (Each.First < MaxNamedRegions)
      Names[Each.Offset] = pathTo(Graph, Each.First);
  for (RegionId Id = 0; Id < std::min(Graph.Regions.size(), MaxNamedRegions);
       ++Id)
    if (Layout.of(Id).How == Transfer::Staged)
      Names[Layout.of(Id).Offset] = pathTo(Graph, Id);
  for (size_t I = 0; I < Graph.Batches.size(); ++I)
    if (const ContainerBatch &B = Graph.Batches[I]; B.Parent < MaxNamedRegions)
      Names[Layout.batchOffset(I)] =
          pathTo(Graph, B.Parent) + "[]" + B.Link->Path;
  return Names;
}

void rt::describeBuffer(const BufferPacker &Packer, const RangeSet &Returned) {
  const Placement &Layout = Packer.placement();
  const CaptureGraph &Graph = Layout.graph();
  const Cuda &Api = Graph.ThePlan->Api;
  const char *Start = Packer.start();
  if (!Api.has(Api.DescribeBuffer)) {
    if (Api.MarkReadOnly && Returned.empty())
      Api.MarkReadOnly(Start);
    return;
  }

  const std::map<size_t, std::string> Names = nameCopies(Layout);
  auto NameAt = [&](const char *Copy) {
    auto Found = Names.find(Copy - Start);
    return Found == Names.end() ? nullptr : Found->second.c_str();
  };
  std::vector<CarriedBytes> Carried;
  if (Layout.prefixSize())
    Carried.push_back({Start, Start + Layout.prefixSize(), false});
  for (size_t I = 0; I < Graph.Batches.size(); ++I) {
    const char *Batch = Start + Layout.batchOffset(I);
    Carried.push_back(
        {Batch, Batch + Graph.Batches[I].Size, false, NameAt(Batch)});
  }
  for (size_t I = 0; I < Graph.PlainCopies.size(); ++I) {
    const char *Plain = Start + Layout.plainCopyOffset(I);
    Carried.push_back({Plain, Plain + Graph.PlainCopies[I].size(), false});
  }
  for (const Mapping &M : Packer.mappings())
    Returned.split(M, [&](HostRange Part, bool Writable) {
      Carried.push_back(
          {M.copyOf(Part.Begin), M.copyOf(Part.End), Writable, NameAt(M.Copy)});
    });
  sortByAddress(Carried);
  Api.DescribeBuffer(Start, Carried.data(), Carried.size());
}

const char *rt::describeFrame(const Plan &P, const char *Frame) {
  const format::Kernel &K = P.Kernel;
  if (!P.Api.has(P.Api.DescribeParameter) || K.Frame.Spilled ||
      !K.Frame.dataSize())
    return nullptr;
  std::vector<CarriedBytes> Carried;
  auto Add = [&](uint32_t Offset, uint32_t Node, const char *Name) {
    size_t Size = K.Nodes[Node].Accessed.size();
    if (Offset < K.Frame.Size && Size)
      Carried.push_back({Frame + Offset, Frame + Offset + Size, false, Name});
  };
  for (const format::Root &Root : K.Roots)
    if (Root.Kind == format::Route::Param)
      Add(Root.FrameOffset, Root.Node,
          P.Manifest.Variables[Root.Variable].Name.c_str());
  for (const format::Argument &Each : K.Arguments)
    if (Each.Node != format::None)
      for (const format::Link &Link : K.Nodes[Each.Node].Links)
        Add(Link.FrameOffset, Link.Target,
            Link.Path.c_str() + (Link.Path.rfind('.') + 1));
  sortByAddress(Carried);

  const char *Data = Frame + K.Frame.DataOffset;
  P.Api.DescribeParameter(Data, Carried.data(), Carried.size());
  return Data;
}
