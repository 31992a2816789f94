//===- Plan.cpp - How to launch one kernel --------------------------------===//

#include "runtime/registry/Plan.h"

using namespace ferry;

bool rt::isAllInParams(const format::Kernel &Kernel,
                       const format::Manifest &Manifest) {
  for (const format::Argument &Each : Kernel.Arguments)
    if (Each.Node != format::None)
      return false;
  for (const format::Root &Root : Kernel.Roots) {
    if (Root.Kind != format::Route::Param)
      return false;
    for (const format::Link &Link : Kernel.Nodes[Root.Node].Links)
      if (Manifest.Types[Link.Type].Kind != format::TypeKind::Pointer ||
          !Link.Dimensions.empty() || !Link.Conditions.empty())
        return false;
  }
  return !Kernel.Roots.empty() && !Kernel.Frame.Spilled && Kernel.Calls.empty();
}
