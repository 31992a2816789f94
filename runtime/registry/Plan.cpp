//===- Plan.cpp - How to launch one kernel --------------------------------===//

#include "runtime/registry/Plan.h"

#include <algorithm>

using namespace ferry;

bool rt::mayNeedOnlyFrame(const format::Kernel &Kernel,
                          const format::Manifest &Manifest) {
  auto HasOnly = [&](uint32_t Node, auto IsAllowed) {
    const std::vector<format::Link> &Links = Kernel.Nodes[Node].Links;
    return std::all_of(Links.begin(), Links.end(), [&](const format::Link &L) {
      return Manifest.Types[L.Type].Kind == format::TypeKind::Pointer &&
             L.Dimensions.empty() && L.Conditions.empty() && IsAllowed(L);
    });
  };
  for (const format::Argument &Each : Kernel.Arguments)
    if (Each.Node != format::None &&
        !HasOnly(Each.Node, [&](const format::Link &L) {
          return L.ByValue && !Kernel.Nodes[L.Target].AddressSignificant;
        }))
      return false;
  for (const format::Root &Root : Kernel.Roots)
    if (Root.Kind == format::Route::Buffer ||
        Kernel.Nodes[Root.Node].HidesPointers ||
        !HasOnly(Root.Node, [&](const format::Link &) {
          return Root.Kind == format::Route::Param;
        }))
      return false;
  return !Kernel.Frame.Spilled && Kernel.Calls.empty();
}
