//===- Plan.cpp - How to launch one kernel --------------------------------===//

#include "runtime/registry/Plan.h"

#include <algorithm>

using namespace ferry;

bool rt::mayNeedOnlyFrame(const format::Kernel &Kernel,
                          const format::Manifest &Manifest) {
  auto IsSinglePointer = [&](const format::Link &L) {
    return Manifest.Types[L.Type].Kind == format::TypeKind::Pointer &&
           L.Dimensions.empty() && L.Conditions.empty();
  };
  auto IsFlat = [&](const format::Node &N) {
    return !N.HidesPointers &&
           std::all_of(N.Links.begin(), N.Links.end(), IsSinglePointer);
  };
  auto NeedsNoRelocation = [&](const format::Link &L) {
    const format::Node &Target = Kernel.Nodes[L.Target];
    return L.ByValue
               ? IsSinglePointer(L) && !Target.AddressSignificant
               : L.HostLocal && L.FrameOffset != format::None && IsFlat(Target);
  };
  for (const format::Argument &Each : Kernel.Arguments)
    if (Each.Node != format::None &&
        !std::all_of(Kernel.Nodes[Each.Node].Links.begin(),
                     Kernel.Nodes[Each.Node].Links.end(), NeedsNoRelocation))
      return false;
  for (const format::Root &Root : Kernel.Roots)
    if (const format::Node &Node = Kernel.Nodes[Root.Node];
        Root.Kind == format::Route::Buffer || !IsFlat(Node) ||
        (Root.Kind == format::Route::Cached && !Node.Links.empty()))
      return false;
  return !Kernel.Frame.Spilled && Kernel.Calls.empty();
}
