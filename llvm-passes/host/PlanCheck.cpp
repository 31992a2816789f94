//===- PlanCheck.cpp - The types of all that a kernel reaches -------------===//
//
// A kernel that is given a `Shape &` may cast it to `Circle &`, or follow the
// vector in it. Each type that it reaches in such ways must have the same
// layout on the host as on the device, or the build fails.
//
// Behind a raw pointer the memory is usually the device's, where CUDA allows
// any layout. A difference there is recorded in the pointer's Type::Mismatch,
// and the runtime refuses a launch in which that pointer leads to host data.
// Likewise, a difference in a derived class becomes the Problem of its Case.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/host/PlanCheck.h"

#include "llvm/ADT/STLExtras.h"

using namespace ferry;
using namespace ferry::format;

PlanCheck::PlanCheck(Manifest &Device, llvm::ArrayRef<Type> Host,
                     LayoutCheck &Layouts)
    : Types(Device.Types), Host(Host), Layouts(Layouts) {
  for (uint32_t I = 0; I < Host.size(); ++I)
    if (!Host[I].Key.empty())
      HostTypesByKey[Host[I].Key] = I;
}

bool PlanCheck::isCaptured(uint32_t DeviceType) {
  if (DeviceType == None)
    return false;
  if (auto Known = Captured.find(DeviceType); Known != Captured.end())
    return Known->second;
  const Type &T = Types[DeviceType];
  bool Result =
      T.Kind == TypeKind::Reference || T.Kind == TypeKind::Container ||
      T.Conditional || (T.Kind == TypeKind::Array && isCaptured(T.Element)) ||
      llvm::any_of(T.Fields,
                   [&](const Field &F) { return isCaptured(F.Type); });
  return Captured[DeviceType] = Result;
}

/// A class that the host compilation lacks is not compared, since no host
/// object can have that type.
std::optional<LayoutProblem> PlanCheck::checkCasts(const Node &Node,
                                                   const std::string &Name) {
  for (uint32_t Cast : Node.Casts)
    if (auto Known = HostTypesByKey.find(Types[Cast].Key);
        Known != HostTypesByKey.end())
      if (auto Difference =
              Layouts.compare(Cast, Known->second,
                              "((" + Types[Cast].Name + " &)" + Name + ")"))
        return LayoutProblem{LayoutProblem::Differs, *Difference};
  return std::nullopt;
}

PlanCheck::Object PlanCheck::targetOf(const Link &Link, const Node &In,
                                      const Object &Holder) const {
  uint32_t OnHost = Layouts.findMember(Holder.DeviceType, Holder.HostType,
                                       Link.Offset, Link.Type);
  for (uint32_t Cast : In.Casts)
    if (auto Known = HostTypesByKey.find(Types[Cast].Key);
        OnHost == None && Known != HostTypesByKey.end())
      OnHost = Layouts.findMember(Cast, Known->second, Link.Offset, Link.Type);
  if (OnHost == None)
    OnHost = Layouts.hostTypeOf(Link.Type);
  const Type &T = Types[Link.Type];
  return {Link.Target, T.Element, OnHost == None ? None : Host[OnHost].Element,
          Holder.Name + Link.Path +
              (T.Kind == TypeKind::Reference ? "" : "[]")};
}

PlanCheck::Object PlanCheck::viewOf(const Node &View, uint32_t Index,
                                    const Object &Holder) const {
  uint32_t OnHost = None;
  if (View.Type != None)
    OnHost = View.Type == Holder.DeviceType ? Holder.HostType
             : HostTypesByKey.contains(Types[View.Type].Key)
                 ? HostTypesByKey.at(Types[View.Type].Key)
                 : Layouts.hostTypeOf(View.Type);
  return {Index, View.Type, OnHost, Holder.Name};
}

/// Says why the device would misread \p Target, or what that owns.
std::optional<std::string> PlanCheck::findMismatch(Kernel &K, Object Target) {
  if (auto Difference =
          Layouts.compare(Target.DeviceType, Target.HostType, Target.Name))
    return Difference;
  if (auto Problem = checkOwned(K, std::move(Target)))
    return std::move(Problem->Text);
  return std::nullopt;
}

/// Checks \p First and what its references and containers lead to. The raw
/// pointers in these objects are left in PendingPointers.
std::optional<LayoutProblem> PlanCheck::checkOwned(Kernel &K, Object First) {
  llvm::DenseSet<std::tuple<uint32_t, uint32_t, uint32_t>> Seen;
  for (llvm::SmallVector<Object> Pending = {std::move(First)};
       !Pending.empty();) {
    Object Holder = Pending.pop_back_val();
    if (!Seen.insert({Holder.Node, Holder.DeviceType, Holder.HostType}).second)
      continue;
    Node &Here = K.Nodes[Holder.Node];
    if (auto Problem = checkCasts(Here, Holder.Name))
      return Problem;
    for (Link &L : Here.Links) {
      const Type &T = Types[L.Type];
      Object Target = targetOf(L, Here, Holder);
      if (T.Kind == TypeKind::Pointer && SeenPointers.insert(&L).second)
        PendingPointers.emplace_back(&L, Target);
      for (Case &Each : K.Nodes[L.Target].Cases)
        if (Each.View != None && SeenCases.insert(&Each).second)
          PendingCases.emplace_back(
              &Each, viewOf(K.Nodes[Each.View], Each.View, Holder));
      if (T.Kind != TypeKind::Reference && T.Kind != TypeKind::Container)
        continue;
      std::string Name = "'" + Holder.Name + L.Path + "'";
      if (!T.Mismatch.empty())
        return LayoutProblem{LayoutProblem::Unknown,
                             Name + " is " + T.Mismatch};
      if (T.Contents.How == ContainerLayout::Custom &&
          Layouts.hostTypeOf(L.Type) == None)
        return LayoutProblem{LayoutProblem::Differs,
                             Name + " is a container only on the device"};
      if (auto Difference =
              Layouts.compare(Target.DeviceType, Target.HostType, Target.Name))
        return LayoutProblem{LayoutProblem::Differs, *Difference};
      Pending.push_back(std::move(Target));
    }
  }
  return std::nullopt;
}

std::optional<LayoutProblem> PlanCheck::check(Kernel &K, Object Root) {
  if (Root.Node == None)
    return std::nullopt;
  if (auto Problem = checkOwned(K, std::move(Root))) {
    PendingPointers.clear();
    PendingCases.clear();
    return Problem;
  }
  while (!PendingPointers.empty() || !PendingCases.empty()) {
    if (!PendingCases.empty()) {
      auto [Each, View] = PendingCases.pop_back_val();
      if (auto Mismatch = findMismatch(K, std::move(View))) {
        Each->Problem = "the device would misread it: " + *Mismatch;
        Changed = true;
      }
      continue;
    }
    auto [Pointer, Target] = PendingPointers.pop_back_val();
    std::optional<std::string> Mismatch = findMismatch(K, std::move(Target));
    if (!Mismatch)
      continue;
    // The link gets a type of its own, because another `void *` or `Shape *`
    // may be cast to something else.
    Type Marked = Types[Pointer->Type];
    Marked.Mismatch = std::move(*Mismatch);
    Pointer->Type = Types.size();
    Types.push_back(std::move(Marked));
    Changed = true;
  }
  return std::nullopt;
}
