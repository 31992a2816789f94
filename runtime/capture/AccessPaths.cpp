//===- AccessPaths.cpp - Name captured data as the source does ------------===//

#include "runtime/capture/AccessPaths.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

/// Of a path through more pointers, only the two ends are shown.
static constexpr size_t MaxPathLength = 16;

std::string rt::pathTo(const CaptureGraph &Graph, RegionId Id) {
  const HostRegion &R = Graph.Regions[Id];
  return R.isRoot() ? *Graph.Roots[Id].Name : pathTo(Graph, R.From);
}

std::string rt::pathTo(const CaptureGraph &Graph, const PointerSite &Site) {
  std::vector<std::string> Steps;
  for (PointerSite At = Site;;) {
    const HostRegion &In = Graph.Regions[At.Parent];
    auto [First, End] = Graph.elementsOf(In);
    size_t Stride = std::max<size_t>(In.Node->Size, 1);
    uint64_t Inner = (At.Address - First) % Stride - At.Link->Offset;
    std::string Step = At.Link->Path;
    size_t Bracket = 0;
    for (const format::Dimension &D : At.Link->Dimensions) {
      Bracket = Step.find("[]", Bracket) + 1;
      Step.insert(Bracket, std::to_string(Inner / D.Stride));
      Inner %= D.Stride;
    }
    // A captured variable goes by its own name.
    if (At.Link->HostLocal) {
      Steps.push_back(Step.substr(Step.rfind('.') + 1));
      break;
    }
    if (!In.isRoot() &&
        Graph.typeOf(*In.From.Link).Kind != format::TypeKind::Reference) {
      auto Index = (At.Address - First) / Stride - (In.Base - First) / Stride;
      Step.insert(0, "[" + std::to_string(static_cast<int64_t>(Index)) + "]");
    }
    Steps.push_back(std::move(Step));
    if (In.isRoot()) {
      Steps.push_back(*Graph.Roots[At.Parent].Name);
      break;
    }
    At = In.From;
  }

  std::string Name;
  for (size_t I = Steps.size(); I--;) {
    if (I < MaxPathLength / 2 || I + MaxPathLength / 2 >= Steps.size())
      Name += Steps[I];
    else if (I == MaxPathLength / 2)
      Name += "..";
  }
  return Name;
}

RegionId rt::regionOfByte(const CaptureGraph &Graph, const char *Address) {
  RegionId Found = format::None;
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (!R.contains({Address, Address + 1}) &&
        !Graph.elementsOf(R).contains({Address, Address + 1}))
      continue;
    if (R.mayBeWritten())
      return Id;
    Found = std::min(Found, Id);
  }
  assert(Found != format::None && "the launch does not have this byte");
  return Found;
}

std::string rt::pathToByte(const CaptureGraph &Graph, const char *Address) {
  RegionId Id = regionOfByte(Graph, Address);
  const HostRegion &R = Graph.Regions[Id];
  std::string Name = pathTo(Graph, Id);
  if (Address < R.Base)
    return Name;
  uint64_t Offset = Address - R.Base;
  auto Index = [&](uint64_t Stride) {
    Name += "[" + std::to_string(Offset / std::max<uint64_t>(Stride, 1)) + "]";
    Offset %= std::max<uint64_t>(Stride, 1);
  };
  if (!R.isRoot() &&
      Graph.typeOf(*R.From.Link).Kind != format::TypeKind::Reference)
    Index(R.Node->Size);

  for (uint32_t Type = Graph.typeOf(Id); Type != format::None;) {
    const format::Type &T = Graph.Types[Type];
    Type = format::None;
    if (T.Kind == format::TypeKind::Array && T.Element != format::None) {
      Index(Graph.Types[Type = T.Element].Size);
    } else if (T.Kind == format::TypeKind::Record && !T.Union) {
      auto Member = std::find_if(
          T.Fields.rbegin(), T.Fields.rend(), [&](const format::Field &F) {
            return Offset - F.BitOffset / 8 < Graph.Types[F.Type].Size;
          });
      if (Member == T.Fields.rend())
        break;
      Name += Member->Name.empty() ? "" : "." + Member->Name;
      Offset -= Member->BitOffset / 8;
      Type = Member->Type;
    }
  }
  return Name;
}
