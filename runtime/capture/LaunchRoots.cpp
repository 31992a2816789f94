//===- LaunchRoots.cpp - A launch's variables and arguments ---------------===//
//
// The part of LaunchBuilder that starts the traversal, or fills the frame
// without one.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/LaunchBuilder.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/PointerChecks.h"
#include "runtime/memory/AddressKinds.h"

using namespace ferry;
using namespace ferry::rt;

/// Points the frame at the snapshot of \p Root, if it can have one.
cudaError_t LaunchBuilder::addSnapshot(const format::Root &Root, bool &Found) {
  std::shared_ptr<const Snapshot> Taken;
  FERRY_TRY(enterContext());
  FERRY_TRY(findSnapshot(*ThePlan, Root, *TheContext, Taken));
  Found = Taken != nullptr;
  if (Found) {
    SnapshotRoots.emplace_back(&Root, Taken.get());
    storeAs(&Frame[Root.FrameOffset], Taken->Address);
    Snapshots.push_back(std::move(Taken));
  }
  return cudaSuccess;
}

/// Gives a host variable the copy that it has in the node that the arguments
/// are from.
void LaunchBuilder::keepVariable(const format::Root &Root) {
  const format::Node &Node = ThePlan->Kernel.Nodes[Root.Node];
  const char *Old = &FromNodes.variables()->Frame[Root.FrameOffset];
  if (Root.Kind == format::Route::Param) {
    Walker.addVariable(Root, Old - Node.Accessed.Begin);
    return;
  }
  const auto *Copy = readAs<const char *>(Old);
  storeAs(&Frame[Root.FrameOffset], Copy);
  retainBufferAt(ThePlan->Api, Copy, Node, Shared);
}

static cudaError_t refuseUnreadable(const Plan &P, const format::Root &Root) {
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  if (!Variable.Mismatch.empty())
    return refuse(
        P,
        "it reads '" + Variable.Name +
            "', and the device would misread it: " + Variable.Mismatch,
        "give the type one layout on both sides");
  return refuse(P,
                "it reads the static local '" + Variable.Name +
                    "', which the host has not initialized yet",
                "call its function on the host first");
}

cudaError_t LaunchBuilder::addVariables(bool UseSnapshots) {
  const Plan &P = *ThePlan;
  for (const format::Root &Root : P.Kernel.Roots) {
    if (!P.Image.Variables[Root.Variable].Address &&
        P.Manifest.Variables[Root.Variable].Key == format::BufferBoundsKey) {
      RegionId Id = Walker.addVariable(Root, reinterpret_cast<char *>(Bounds));
      if (Root.Kind != format::Route::Param)
        FramePointers.emplace_back(Root.FrameOffset, Id);
      continue;
    }
    if (FromNodes.variables()) {
      keepVariable(Root);
      continue;
    }
    if (!P.Image.Variables[Root.Variable].Address) {
      if (Root.Kind == format::Route::Param)
        return refuse(P,
                      "it reads the weak variable '" +
                          P.Manifest.Variables[Root.Variable].Name +
                          "', which nothing defines",
                      "define it, or declare it weak in the kernel's file");
      storeAs<char *>(&Frame[Root.FrameOffset], nullptr);
      continue;
    }
    const char *Guard = P.Image.Variables[Root.Variable].InitGuard;
    if ((Guard && !__atomic_load_n(Guard, __ATOMIC_ACQUIRE)) ||
        !P.Manifest.Variables[Root.Variable].Mismatch.empty()) {
      if (Root.ReadBy.empty())
        return refuseUnreadable(P, Root);
      Unreadable.push_back(&Root);
      continue;
    }
    if (Root.Kind == format::Route::Param) {
      Walker.addVariable(Root);
      continue;
    }

    bool Found = false;
    if (Root.Kind == format::Route::Cached && UseSnapshots)
      FERRY_TRY(addSnapshot(Root, Found));
    if (Found)
      Walker.addResident(*Snapshots.back());
    else
      FramePointers.emplace_back(Root.FrameOffset, Walker.addVariable(Root));
  }
  return cudaSuccess;
}

void LaunchBuilder::addArguments(void **Arguments) {
  const format::Kernel &K = ThePlan->Kernel;
  auto SizeOf = [&](const format::Argument &A) -> size_t {
    return A.Node == format::None ? 0 : ThePlan->Manifest.Types[A.Type].Size;
  };
  size_t Size = 0;
  for (const format::Argument &A : K.Arguments)
    Size += SizeOf(A);
  ArgumentCopies.resize(Size);
  AllArguments.assign(Arguments, Arguments + K.Arguments.size());
  char *Copy = ArgumentCopies.data();
  for (size_t I = 0; I < K.Arguments.size(); ++I) {
    if (!SizeOf(K.Arguments[I]))
      continue;
    Walker.addArgument(K.Arguments[I], static_cast<const char *>(Arguments[I]),
                       Copy);
    AllArguments[I] = Copy;
    Copy += SizeOf(K.Arguments[I]);
  }
  addHiddenArguments();
}

void LaunchBuilder::addHiddenArguments() {
  const format::Kernel &K = ThePlan->Kernel;
  if (K.Frame.Spilled)
    return AllArguments.push_back(static_cast<void *>(&SpilledFrame));
  for (unsigned I = 0; I < K.Frame.parameterCount(); ++I)
    AllArguments.push_back(&Frame[K.Frame.parameterOffset(I)]);
}

/// \returns false if \p Object has a pointer that must be relocated.
bool LaunchBuilder::copyToFrame(const char *Object, const format::Node &Node,
                                uint32_t FrameOffset) {
  for (const format::Link &Link : Node.Links)
    if (const auto *Pointer = readAs<const char *>(Object + Link.Offset);
        Pointer && !isOnDevice(ThePlan->Api, Pointer))
      return false;
  std::memcpy(Frame.data() + FrameOffset, Object + Node.Accessed.Begin,
              Node.Accessed.size());
  return true;
}

/// The common launch, with numbers and device pointers, needs no graph.
/// \p Filled stays false if this one does after all.
cudaError_t LaunchBuilder::fillFrameOnly(void **Arguments, bool &Filled) {
  const Plan &P = *ThePlan;
  for (const format::Root &Root : P.Kernel.Roots) {
    const format::VariableRecord &Variable = P.Image.Variables[Root.Variable];
    const format::Node &Node = P.Kernel.Nodes[Root.Node];
    if (Variable.InitGuard || !Variable.Address)
      return cudaSuccess;
    if (Root.Kind == format::Route::Cached) {
      bool Found = false;
      FERRY_TRY(addSnapshot(Root, Found));
      if (!Found)
        return cudaSuccess;
      continue;
    }
    if (!copyToFrame(Variable.Address, Node, Root.FrameOffset))
      return cudaSuccess;
  }
  for (size_t I = 0; I < P.Kernel.Arguments.size(); ++I) {
    const format::Argument &Each = P.Kernel.Arguments[I];
    if (Each.Node == format::None)
      continue;
    for (const format::Link &Link : P.Kernel.Nodes[Each.Node].Links) {
      const auto *Pointer = readAs<const char *>(
          static_cast<const char *>(Arguments[I]) + Link.Offset);
      if (Link.ByValue && P.Kernel.UsesHeap && Pointer &&
          !isOnDevice(P.Api, Pointer))
        return cudaSuccess;
      if (Link.ByValue && P.Kernel.UsesHeap)
        continue;
      if (Link.ByValue)
        checkPassedPointer(P, Link, Each.Name, Pointer);
      else if (!Pointer || !copyToFrame(Pointer, P.Kernel.Nodes[Link.Target],
                                        Link.FrameOffset))
        return cudaSuccess;
    }
  }
  AllArguments.assign(Arguments, Arguments + P.Kernel.Arguments.size());
  addHiddenArguments();
  Filled = !mayCompareTwoSnapshots();
  return cudaSuccess;
}

/// Whether two snapshots may each have a copy of an object whose address
/// counts.
bool LaunchBuilder::mayCompareTwoSnapshots() const {
  const std::vector<format::Node> &Nodes = ThePlan->Kernel.Nodes;
  return Snapshots.size() > 1 &&
         std::any_of(Snapshots.begin(), Snapshots.end(),
                     [](const auto &S) { return S->Duplicates; }) &&
         std::any_of(Nodes.begin(), Nodes.end(), [](const format::Node &N) {
           return N.AddressSignificant;
         });
}

cudaError_t LaunchBuilder::walk(void **Arguments, bool UseSnapshots) {
  Walker.reset(*ThePlan, Frame.data(), FromNodes.any() ? &Shared : nullptr);
  FramePointers.clear();
  Unreadable.clear();
  Snapshots.clear();
  SnapshotRoots.clear();
  FERRY_TRY(addVariables(UseSnapshots));
  addArguments(Arguments);
  FERRY_TRY(Walker.walk(GraphWalker::Purpose::Launch, LiveStack));
  for (const format::Root *Root : Unreadable)
    if (Walker.metReaderOf(*Root))
      return refuseUnreadable(*ThePlan, *Root);
  return cudaSuccess;
}

cudaError_t LaunchBuilder::findData(void **Arguments) {
  FERRY_TRY(walk(Arguments, /*UseSnapshots=*/true));
  if (Walker.graph().ConflictsWithSnapshot || mayCompareTwoSnapshots())
    return walk(Arguments, /*UseSnapshots=*/false);
  return cudaSuccess;
}
