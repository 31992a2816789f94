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
        !Manifest.Variables[Root.Variable].Mismatch.empty() ||
        (Root.Kind == format::Route::Cached && !Node.Links.empty()))
      return false;
  return !Kernel.WriteBack && !Kernel.Frame.Spilled && Kernel.Calls.empty();
}

void rt::StackNeed::cover(const StackNeed &Callee) {
  Entry = std::max(Entry, Callee.Entry);
  PerLevel = std::max(PerLevel, Callee.PerLevel);
  Reserve = std::max(Reserve, Callee.Reserve);
}

rt::StackNeed rt::stackNeedOf(const format::Kernel &Kernel,
                              const format::Manifest &Manifest) {
  // For the driver's functions, such as printf, and for those of ptxas.
  constexpr uint64_t Unlisted = 1024;
  if (Kernel.Frames.empty())
    return {};
  // From a function's start: the most stack that is used without a check, and
  // the most that is in use when a guarded function is called.
  std::vector<uint64_t> Deepest, ToNextLevel;
  uint64_t DeepestGuarded = 0, LargestGuarded = 0;
  for (const format::StackFrame &Frame : Manifest.Frames) {
    uint64_t Below = 0, Between = 0;
    for (uint32_t Callee : Frame.Callees) {
      Below = std::max(Below, Deepest[Callee]);
      Between = std::max(Between, ToNextLevel[Callee]);
    }
    Deepest.push_back(Frame.Size + Below);
    // An indirect call has no frame, and must not count as a dead end.
    ToNextLevel.push_back(Between || Frame.CallsGuarded
                              ? std::max<uint64_t>(Frame.Size + Between, 1)
                              : 0);
    if (Frame.Guarded) {
      DeepestGuarded = std::max(DeepestGuarded, Deepest.back());
      LargestGuarded = std::max<uint64_t>(LargestGuarded, Frame.Size);
    }
  }

  // The kernels of a file share the floor, and so the reserve.
  StackNeed Need = {0, 0, DeepestGuarded + LargestGuarded + Unlisted};
  for (uint32_t Index : Kernel.Frames) {
    if (Manifest.Frames[Index].Guarded)
      Need.PerLevel = std::max(Need.PerLevel, ToNextLevel[Index]);
    else
      Need.Entry = Deepest[Index];
  }
  return Need;
}
