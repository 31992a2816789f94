//===- Oracle.cpp - Tell the simulator what was carried -------------------===//

#include "runtime/capture/Oracle.h"

using namespace ferry;
using namespace ferry::rt;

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

  std::vector<CarriedBytes> Carried;
  if (Layout.prefixSize())
    Carried.push_back({Start, Start + Layout.prefixSize(), false});
  for (size_t I = 0; I < Graph.Batches.size(); ++I) {
    const char *Batch = Start + Layout.batchOffset(I);
    Carried.push_back({Batch, Batch + Graph.Batches[I].Size, false});
  }
  for (const Mapping &M : Packer.mappings())
    Returned.split(M, [&](HostRange Part, bool Writable) {
      Carried.push_back({M.copyOf(Part.Begin), M.copyOf(Part.End), Writable});
    });
  std::sort(Carried.begin(), Carried.end(),
            [](const CarriedBytes &A, const CarriedBytes &B) {
              return A.Begin < B.Begin;
            });
  Api.DescribeBuffer(Start, Carried.data(), Carried.size());
}

const char *rt::describeFrame(const Plan &P, const char *Frame) {
  const format::Kernel &K = P.Kernel;
  if (!P.Api.has(P.Api.DescribeParameter) || K.Frame.Spilled ||
      !K.Frame.dataSize())
    return nullptr;
  RangeSet Filled;
  auto Add = [&](uint32_t Offset, uint32_t Node) {
    if (Offset < K.Frame.Size)
      Filled.add(
          {Frame + Offset, Frame + Offset + K.Nodes[Node].Accessed.size()});
  };
  for (const format::Root &Root : K.Roots)
    if (Root.Kind == format::Route::Param)
      Add(Root.FrameOffset, Root.Node);
  for (const format::Argument &Each : K.Arguments)
    if (Each.Node != format::None)
      for (const format::Link &Link : K.Nodes[Each.Node].Links)
        Add(Link.FrameOffset, Link.Target);
  Filled.sort();

  std::vector<CarriedBytes> Carried;
  for (HostRange Each : Filled.ranges())
    Carried.push_back({Each.Begin, Each.End, false});
  const char *Data = Frame + K.Frame.DataOffset;
  P.Api.DescribeParameter(Data, Carried.data(), Carried.size());
  return Data;
}
