//===- AccessPaths.cpp - Tell the user which data is meant ----------------===//

#include "runtime/capture/CaptureGraph.h"

#include "runtime/capture/LaunchReport.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

/// Of a longer way to an object, only the two ends are shown.
static constexpr size_t LongestPath = 16;

std::string Cargo::nameOf(uint32_t Number) const {
  const HostRegion &P = Regions[Number];
  return P.Via ? nameOf({P.Via, P.Holder, P.Parent}) : *Roots[P.Parent].Name;
}

std::string Cargo::nameOf(const PointerSite &Pointer) const {
  std::vector<std::string> Steps;
  for (PointerSite At = Pointer;;) {
    const HostRegion &In = Regions[At.Parent];
    auto [First, End] = elementsOf(In);
    size_t Stride = std::max<size_t>(In.Node->Size, 1);
    uint64_t Inner = (At.Holder - First) % Stride - At.Via->Offset;
    std::string Step = At.Via->Path;
    size_t Bracket = 0;
    for (const format::Dimension &D : At.Via->Dimensions) {
      Bracket = Step.find("[]", Bracket) + 1;
      Step.insert(Bracket, std::to_string(Inner / D.Stride));
      Inner %= D.Stride;
    }
    // A captured variable goes by its own name.
    if (At.Via->HostLocal) {
      Steps.push_back(Step.substr(Step.rfind('.') + 1));
      break;
    }
    if (In.Via && Types[In.Via->Type].Kind != format::TypeKind::Reference) {
      auto Index = (At.Holder - First) / Stride - (In.Base - First) / Stride;
      Step.insert(0, "[" + std::to_string(static_cast<int64_t>(Index)) + "]");
    }
    Steps.push_back(std::move(Step));
    if (!In.Via) {
      Steps.push_back(*Roots[In.Parent].Name);
      break;
    }
    At = {In.Via, In.Holder, In.Parent};
  }

  std::string Name;
  for (size_t I = Steps.size(); I--;) {
    if (I < LongestPath / 2 || I + LongestPath / 2 >= Steps.size())
      Name += Steps[I];
    else if (I == LongestPath / 2)
      Name += "..";
  }
  return Name;
}

void Cargo::account() const {
  if (!isTracing() && !Start)
    return;
  // Each piece comes after its parent, so one pass finds all the roots.
  struct Bytes {
    uint64_t InParam = 0, Sent = 0;
  };
  std::vector<Bytes> Totals(Roots.size());
  std::vector<uint32_t> RootOf(Regions.size());
  for (size_t I = 0; I < Regions.size(); ++I) {
    const HostRegion &P = Regions[I];
    RootOf[I] = P.Via ? RootOf[P.Parent] : P.Parent;
    if (P.Where == Place::InParam &&
        (P.Via || Roots[P.Parent].Identity == P.Base))
      Totals[RootOf[I]].InParam += P.End - P.Begin;
    else if (P.Where == Place::Packed || P.Where == Place::Direct)
      Totals[RootOf[I]].Sent += P.End - P.Begin;
  }
  for (const Batch &B : Batches)
    Totals[RootOf[B.Parent]].Sent += B.Size;
  for (size_t I = 0; I < Roots.size(); ++I) {
    const std::string &Name = *Roots[I].Name;
    if (isTracing() && Totals[I].InParam)
      trace(*ThePlan, Name, Totals[I].InParam,
            Kernel->Frame.Spilled ? "in a buffer" : "in a kernel parameter");
    if (isTracing() && Totals[I].Sent)
      trace(*ThePlan, Name, Totals[I].Sent, "in a buffer");
    if (Totals[I].Sent)
      countCopy(Roots[I].Identity, Name, Totals[I].Sent);
  }
}
