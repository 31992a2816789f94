//===- AccessPaths.cpp - Name captured data as the source does ------------===//

#include "runtime/capture/AccessPaths.h"

#include <algorithm>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

/// Of a path through more pointers, only the two ends are shown.
static constexpr size_t MaxPathLength = 16;

namespace {

/// A link's path as the user would write it.
struct UserPath {
  /// It lacks the standard library's private members.
  std::string Text;
  /// It starts with a captured variable's name, and needs nothing before it.
  bool IsCapture = false;
  /// The standard class that the pointer is a private member of, if any.
  std::string Holder;
};

} // namespace

static bool isLibraryMember(std::string_view Name) {
  return Name.substr(0, 3) == "_M_";
}

bool rt::isLibraryPath(const std::string &Path) {
  return Path.find("._M_") != std::string::npos;
}

/// The type of a member of \p In or of its bases, or null. \p Class gets the
/// last name on the way there that is not the library's own.
static const format::Type *findMember(const format::Type *Types,
                                      const format::Type &In,
                                      std::string_view Name,
                                      std::string &Class) {
  for (const format::Field &F : In.Fields) {
    const format::Type *Found = F.Name == Name ? &Types[F.Type] : nullptr;
    if (F.Name.empty())
      Found = findMember(Types, Types[F.Type], Name, Class);
    if (Found && Class.empty() && !In.Name.empty() && In.Name[0] != '_')
      Class = In.Name;
    if (Found)
      return Found;
  }
  return nullptr;
}

static UserPath userPath(const CaptureGraph &Graph, const PointerSite &Site) {
  auto TypeAt = [&](uint32_t Index) {
    return Index == format::None ? nullptr : &Graph.Types[Index];
  };
  UserPath Path;
  const format::Type *In = TypeAt(Graph.typeOf(Site.Parent));
  for (std::string_view Rest = Site.Link->Path; !Rest.empty();) {
    std::string_view Step = Rest.substr(0, Rest.find_first_of(".[", 1));
    Rest.remove_prefix(Step.size());
    std::string_view Name = Step.substr(1);
    // A global closure has a name of its own.
    bool IsCapture =
        In && In->Closure &&
        (Site.Parent >= Graph.Roots.size() || Graph.isArgument(Site.Parent));
    std::string Class;
    if (In)
      In = Step == "[]" ? TypeAt(In->Element)
                        : findMember(Graph.Types, *In, Name, Class);
    if (IsCapture || (Site.Link->HostLocal && Rest.empty()))
      Path = {std::string(Name), true, ""};
    else if (!isLibraryMember(Name))
      Path = {Path.Text + std::string(Step), Path.IsCapture, ""};
    else if (Path.Holder.empty() && !Class.empty())
      Path.Holder = "std::" + Class;
  }
  return Path;
}

std::string rt::libraryTypeAround(const CaptureGraph &Graph,
                                  const PointerSite &Site) {
  return userPath(Graph, Site).Holder;
}

std::string rt::pathTo(const CaptureGraph &Graph, RegionId Id) {
  const HostRegion &R = Graph.Regions[Id];
  return R.isRoot() ? *Graph.Roots[Id].Name : pathTo(Graph, R.From);
}

std::string rt::pathTo(const CaptureGraph &Graph, const PointerSite &Site) {
  std::vector<std::string> Steps;
  bool WasView = false;
  for (PointerSite At = Site;;) {
    const HostRegion &In = Graph.Regions[At.Parent];
    auto [First, End] = Graph.elementsOf(In);
    size_t Stride = std::max<size_t>(In.Node->Size, 1);
    uint64_t Inner = (At.Address - First) % Stride - At.Link->Offset;
    int64_t Index = (At.Address - First) / Stride - (In.Base - First) / Stride;
    if (In.Node->InBlock || In.isView()) {
      const auto Step = static_cast<int64_t>(At.Link->Stride);
      const int64_t Offset = At.Address - In.Base - At.Link->Offset;
      Index = Step ? (Offset - (Offset < 0 ? Step - 1 : 0)) / Step : 0;
      Inner = Offset - Index * Step;
    }
    auto [Step, IsCapture, Holder] = userPath(Graph, At);
    std::vector<uint64_t> Indices;
    for (const format::Dimension &D : At.Link->Dimensions) {
      Indices.push_back(Inner / D.Stride);
      Inner %= D.Stride;
    }
    for (size_t Bracket = 0;
         !Indices.empty() && (Bracket = Step.rfind("[]")) != std::string::npos;
         Indices.pop_back())
      Step.insert(Bracket + 1, std::to_string(Indices.back()));
    if (IsCapture) {
      Steps.push_back(std::move(Step));
      break;
    }
    // The step to a view says nothing, so the one before it takes this one's.
    if (!Steps.empty() && WasView)
      Step += std::exchange(Steps.back(), "");
    WasView = In.isView();
    if (In.Node->InBlock && !In.isView() && !At.Link->Stride) {
      if (!Step.empty() && Step.front() == '.')
        Step.replace(0, 1, "->");
      else if (!isLibraryPath(At.Link->Path) &&
               Graph.typeOf(*At.Link).Kind != format::TypeKind::VTable &&
               !Graph.targetOf(*At.Link).MayBeCode)
        Step.insert(0, "[0]");
    } else if (!In.isRoot() && !In.isView() &&
               Graph.typeOf(*In.From.Link).Kind !=
                   format::TypeKind::Reference) {
      Step.insert(0, "[" + std::to_string(Index) + "]");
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
  return Name.compare(0, 5, "this.") ? Name : "this->" + Name.substr(5);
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
  if (!R.isRoot() && !R.isView() &&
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
      if (!Member->Name.empty() && !isLibraryMember(Member->Name))
        Name += (Name == "this" ? "->" : ".") + Member->Name;
      Offset -= Member->BitOffset / 8;
      Type = Member->Type;
    }
  }
  return Name;
}
