//===- LaunchValues.cpp - The marked values of one launch -----------------===//
//
// A value in a parameter is read from there, so it is the kernel's for certain.
// One in a buffer is read from the host's object. The kernel could change that
// copy through another path to the same bytes, so it counts only if no region
// that may be written overlaps it, nor any pointer on the way to it.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/LaunchValues.h"

#include "runtime/support/Report.h"

using namespace ferry;
using namespace ferry::rt;
using format::KnownValue;
using format::None;

/// A constant has the value that its snapshot has.
static const char *findConstant(const Plan &P, const KnownValue &Value) {
  const format::Root &Root = P.Kernel.Roots[Value.Root];
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  const format::VariableRecord &Record = P.Image.Variables[Root.Variable];
  return Root.Kind == format::Route::Cached && Variable.Constant &&
                 !Variable.Manual && Value.Links.empty() && Record.Address &&
                 Record.Settled &&
                 __atomic_load_n(Record.Settled, __ATOMIC_ACQUIRE)
             ? Record.Address + Value.Offset
             : nullptr;
}

static const char *findInFrame(const Plan &P, const char *Frame,
                               const KnownValue &Value) {
  const format::Kernel &K = P.Kernel;
  auto InFrame = [&](uint32_t FrameOffset, uint32_t Node) {
    return Frame + FrameOffset + (Value.Offset - K.Nodes[Node].Accessed.Begin);
  };
  if (Value.Root != None) {
    const format::Root &Root = K.Roots[Value.Root];
    return Root.Kind == format::Route::Param && Value.Links.empty()
               ? InFrame(Root.FrameOffset, Root.Node)
               : findConstant(P, Value);
  }
  if (Value.Links.size() != 1)
    return nullptr;
  const format::Link &Link =
      K.Nodes[K.Arguments[Value.Argument].Node].Links[Value.Links.front()];
  return Link.HostLocal && Link.FrameOffset != None
             ? InFrame(Link.FrameOffset, Link.Target)
             : nullptr;
}

void LaunchValues::locate(const Plan &P, const char *Frame) {
  Sources.clear();
  for (const KnownValue &Value : P.Specialized->Values)
    Sources.push_back({findInFrame(P, Frame, Value)});
}

/// Whether the kernel sees \p Bytes of \p In as they are now, until it ends.
static bool isFixed(const CaptureGraph &Graph, const HostRegion &In,
                    HostRange Bytes) {
  if (!In.contains(Bytes) || In.storage() != Storage::Buffer)
    return In.contains(Bytes) && In.storage() == Storage::Param;
  return std::none_of(
      Graph.Regions.begin(), Graph.Regions.end(), [&](const HostRegion &R) {
        const format::Node &Node = *R.Node;
        if (!R.overlaps(Bytes) || R.storage() == Storage::Param ||
            (!R.mayBeWritten() && !Node.Escapes))
          return false;
        const bool IsOneObject =
            R.isRoot() || R.isView() || Node.InBlock ||
            Graph.typeOf(*R.From.Link).Kind == format::TypeKind::Reference;
        return Node.Escapes || Node.AccessedOutOfObject || Node.MayOverrun ||
               !IsOneObject ||
               Bytes.overlaps(
                   {R.Base + Node.Written.Begin, R.Base + Node.Written.End});
      });
}

/// The region that the pointer \p Link of the object at \p Base leads to.
static const HostRegion *follow(const CaptureGraph &Graph, const HostRegion &In,
                                const char *&Base, const format::Link &Link) {
  const char *Pointer = Graph.firstPointer({&Link, Base + Link.Offset});
  auto IsSite = [&](const PointerSite &Site) {
    return Site.Link == &Link && Site.Address == Base + Link.Offset;
  };
  if (!isFixed(Graph, In, {Pointer, Pointer + sizeof Pointer}))
    return nullptr;
  const HostRegion *Target = nullptr;
  if (auto Own = std::find_if(
          Graph.Regions.begin(), Graph.Regions.end(),
          [&](const HostRegion &R) { return IsSite(R.From) && !R.isView(); });
      Own != Graph.Regions.end())
    Target = &*Own;
  for (auto Each = Graph.Aliases.begin();
       !Target && Each != Graph.Aliases.end(); ++Each)
    if (IsSite(Each->Site))
      Target = &Graph.Regions[Each->Target];
  Base = readAs<const char *>(Pointer);
  return Target && Target->Base == Base ? Target : nullptr;
}

LaunchValues::Source LaunchValues::find(const CaptureGraph &Graph,
                                        const KnownValue &Value) {
  const Plan &P = *Graph.ThePlan;
  const format::Kernel &K = P.Kernel;
  if (Value.isInOwnArgument())
    return {};
  const format::Node *Node =
      &K.Nodes[Value.Root == None ? K.Arguments[Value.Argument].Node
                                  : K.Roots[Value.Root].Node];
  const HostRegion *In = nullptr;
  for (RegionId Id = 0; Id < Graph.Roots.size(); ++Id)
    if (Graph.Regions[Id].Node == Node)
      In = &Graph.Regions[Id];
  if (!In)
    return {Value.Root == None ? nullptr : findConstant(P, Value)};
  const char *Base = In->Base;
  for (uint32_t Index : Value.Links) {
    const format::Link &Link = Node->Links[Index];
    if (!(In = follow(Graph, *In, Base, Link)))
      return {};
    Node = &Graph.targetOf(Link);
  }

  const char *Bytes = Base + Value.Offset;
  if (!isFixed(Graph, *In, {Bytes, Bytes + Value.Size}))
    return {};
  if (In->storage() == Storage::Param)
    return {In->paramCopy() + (Bytes - In->Begin)};
  if (Value.IsFunction)
    for (const CodeSite &Each : Graph.CodeSites)
      if (Each.Site.Address == Bytes)
        return {Bytes, (*Graph.DeviceCode)[Each.Index]};
  return {Bytes};
}

void LaunchValues::locate(const CaptureGraph &Graph) {
  Sources.clear();
  for (const KnownValue &Value : Graph.ThePlan->Specialized->Values)
    Sources.push_back(find(Graph, Value));
}

const std::string *LaunchValues::key(const Plan &P, void **Arguments,
                                     VariantSet &Variants,
                                     DeviceContext &Context) {
  Key.clear();
  bool IsAnyKnown = false;
  const std::string *Live = nullptr;
  const Source *From = Sources.data();
  for (const KnownValue &Value : P.Specialized->Values) {
    auto [Bytes, Function] = *From++;
    if (Value.isInOwnArgument())
      Bytes =
          static_cast<const char *>(Arguments[Value.Argument]) + Value.Offset;
    std::optional<uint64_t> Number;
    if (Bytes && Value.IsFunction) {
      Number = Variants.numberOf(
          Function ? Function : readAs<const char *>(Bytes), Context);
      Bytes = Number ? reinterpret_cast<const char *>(&*Number) : nullptr;
    }
    if (Bytes) {
      IsAnyKnown = true;
      Key.push_back(1);
      Key.append(Bytes, Value.Size);
      Key.back() = static_cast<char>(Key.back() & Value.Bits);
      continue;
    }
    Key.append(keySizeOf(Value), 0);
    if (isTracing() && (!Live || *Live != Value.Name))
      say("kernel '" + P.Kernel.Name + "' is not specialized for '" +
          *(Live = &Value.Name) +
          "', which is not in host memory, or may change while it runs");
  }
  return IsAnyKnown ? &Key : nullptr;
}
