//===- LaunchBuilder.cpp - One launch's arguments and buffers -------------===//
//
// A launch's buffer is allocated, filled and freed in the order of its stream.
// A graph can run at any time, so its buffer is filled at once and kept.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/LaunchBuilder.h"

#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/WriteBack.h"

#include <atomic>

using namespace ferry;
using namespace ferry::rt;

/// The builders that are not in use. They are not thread_local, since those are
/// gone when a static destructor launches.
static std::atomic<LaunchBuilder *> Spares[8];

std::unique_ptr<LaunchBuilder, LaunchBuilder::Recycler> LaunchBuilder::get() {
  for (std::atomic<LaunchBuilder *> &Spare : Spares)
    if (LaunchBuilder *Taken = Spare.exchange(nullptr))
      return std::unique_ptr<LaunchBuilder, Recycler>(Taken);
  return std::unique_ptr<LaunchBuilder, Recycler>(new LaunchBuilder);
}

void LaunchBuilder::Recycler::operator()(LaunchBuilder *Done) const {
  Done->Snapshots.clear();
  Done->Persistent.reset();
  for (std::atomic<LaunchBuilder *> &Spare : Spares)
    if (LaunchBuilder *Empty = nullptr;
        Spare.compare_exchange_strong(Empty, Done))
      return;
  delete Done;
}

cudaError_t rt::attachToGraph(const Cuda &Api, cudaGraph_t Graph,
                              RetainedBuffers Kept) {
  if (Kept.empty())
    return cudaSuccess;
  auto Owned = std::make_unique<RetainedBuffers>(std::move(Kept));
  cudaUserObject_t Object = nullptr;
  FERRY_TRY(Api.UserObjectCreate(
      &Object, Owned.get(),
      [](void *P) { delete static_cast<RetainedBuffers *>(P); }, 1,
      cudaUserObjectNoDestructorSync));
  Owned.release(); // NOLINT(bugprone-unused-return-value): CUDA owns it now.
  cudaError_t Error =
      Api.GraphRetainUserObject(Graph, Object, 1, cudaGraphUserObjectMove);
  if (Error)
    Api.UserObjectRelease(Object, 1);
  return Error;
}

/// Asks CUDA what only a launch with a buffer needs to know.
cudaError_t LaunchBuilder::enterContext() {
  if (TheContext)
    return cudaSuccess;
  if (!ForGraph) {
    cudaStreamCaptureStatus Status;
    FERRY_TRY(ThePlan->Api.StreamIsCapturing(TheStream, &Status));
    ForGraph = Status != cudaStreamCaptureStatusNone;
  }
  return DeviceContext::current(ThePlan->Api, TheContext);
}

cudaError_t LaunchBuilder::addVariables() {
  const Plan &P = *ThePlan;
  for (const format::Root &Root : P.Kernel.Roots) {
    const char *Guard = P.Image.Variables[Root.Variable].InitGuard;
    if (Guard && !__atomic_load_n(Guard, __ATOMIC_ACQUIRE))
      return refuse(P,
                    "it reads the static local '" +
                        P.Manifest.Variables[Root.Variable].Name +
                        "', which the host has not initialized yet",
                    "call its function on the host first");
    if (Root.Kind == format::Route::Param) {
      Walker.addVariable(Root);
      continue;
    }

    std::shared_ptr<const Snapshot> Found;
    if (Root.Kind == format::Route::Cached) {
      FERRY_TRY(enterContext());
      FERRY_TRY(findSnapshot(P, Root, *TheContext, Found));
    }
    if (!Found) {
      FramePointers.emplace_back(Root.FrameOffset, Walker.addVariable(Root));
      continue;
    }
    storeAs(&Frame[Root.FrameOffset], Found->Address);
    Walker.addResident(Found->Mappings);
    Snapshots.push_back(std::move(Found));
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

  if (K.Frame.Spilled)
    return AllArguments.push_back(static_cast<void *>(&SpilledFrame));
  for (unsigned I = 0; I < K.Frame.parameterCount(); ++I)
    AllArguments.push_back(&Frame[K.Frame.parameterOffset(I)]);
}

/// The common launch, with numbers and device pointers, needs no graph.
/// \returns false if this one does after all.
bool LaunchBuilder::fillFrameOnly(void **Arguments) {
  const Plan &P = *ThePlan;
  for (const format::Root &Root : P.Kernel.Roots) {
    const format::VariableRecord &Variable = P.Image.Variables[Root.Variable];
    const format::Node &Node = P.Kernel.Nodes[Root.Node];
    if (Variable.InitGuard)
      return false;
    for (const format::Link &Link : Node.Links)
      if (const auto *Pointer =
              readAs<const char *>(Variable.Address + Link.Offset);
          Pointer && !isOnDevice(P.Api, Pointer))
        return false;
    std::memcpy(Frame.data() + Root.FrameOffset,
                Variable.Address + Node.Accessed.Begin, Node.Accessed.size());
  }
  AllArguments.assign(Arguments, Arguments + P.Kernel.Arguments.size());
  AllArguments.push_back(&Frame[P.Kernel.Frame.DataOffset]);
  return true;
}

cudaError_t LaunchBuilder::allocate(size_t Size, char *&Buffer) {
  if (!ForGraph) {
    FERRY_TRY(TheContext->allocate(ThePlan->Api, Size, TheStream, Transient));
    Buffer = Transient;
    return cudaSuccess;
  }
  FERRY_TRY(TheContext->allocatePersistent(ThePlan->Api, Size, Persistent));
  Buffer = Persistent->address();
  return cudaSuccess;
}

/// The driver gives a thread the stack that the kernel's own frame needs, or
/// the limit if that is more. A large frame leaves nothing for recursion, which
/// the author of an ordinary function such as std::sort never thought about.
cudaError_t LaunchBuilder::reserveStack() {
  constexpr size_t Room = 4096;
  const Cuda &Api = ThePlan->Api;
  cudaFuncAttributes Kernel;
  size_t Limit = 0;
  FERRY_TRY(Api.FuncGetAttributes(&Kernel, ThePlan->Launched));
  FERRY_TRY(Api.DeviceGetLimit(&Limit, cudaLimitStackSize));
  if (Limit >= Kernel.localSizeBytes + Room)
    return cudaSuccess;
  RelaxedCapture Relaxed(Api);
  return Api.DeviceSetLimit(cudaLimitStackSize, Kernel.localSizeBytes + Room);
}

/// Completes the frame with the device addresses that packing has fixed.
void LaunchBuilder::storeAddressesInFrame() {
  const Plan &P = *ThePlan;
  const format::FrameLayout &Own = P.Kernel.Frame;
  for (auto [FrameOffset, Variable] : FramePointers)
    storeAs(&Frame[FrameOffset], Packer.deviceAddress(Variable));
  SpilledFrame = Packer.start();

  char *Directory = nullptr;
  if (!P.Directory.empty()) {
    std::memcpy(&Frame[Own.Size], P.Directory.data(),
                P.Directory.size() * sizeof(uint64_t));
    Directory = Packer.start() + Own.Size;
  }
  if (!P.Kernel.Calls.empty())
    storeAs(&Frame[Own.directoryPointerOffset()], Directory);
}

/// Allocates, packs and uploads the buffer that Layout describes.
cudaError_t LaunchBuilder::sendBuffer() {
  const Plan &P = *ThePlan;
  FERRY_TRY(enterContext());
  if (ForGraph && Walker.graph().WritesBack)
    return refuse(P, "it writes back to the host, which a graph cannot do",
                  "launch it outside the graph, or let it write device memory");
  RelaxedCapture Relaxed(P.Api);
  char *Buffer = nullptr;
  FERRY_TRY(allocate(Layout.allocationSize(), Buffer));
  Packer.pack(Layout, Buffer);
  storeAddressesInFrame();
  reportCopies(Walker.graph());
  if (!ForGraph)
    return Packer.upload(*TheContext, Frame.data(), TheStream);

  cudaStream_t Own = nullptr;
  FERRY_TRY(TheContext->ownStream(P.Api, Own));
  cudaError_t Error = Packer.upload(*TheContext, Frame.data(), Own);
  FERRY_TRY(P.Api.StreamSynchronize(Own));
  return Error;
}

cudaError_t LaunchBuilder::prepare(const Plan &P, void **Arguments) {
  ThePlan = &P;
  TheContext = nullptr;
  Transient = nullptr;

  if (!Arguments && !P.Kernel.Arguments.empty())
    return refuse(P, "it has no list of arguments",
                  "pass them as an array of pointers");
  if (Frame.size() < P.FrameSize)
    Frame.resize(P.FrameSize);
  if (P.Ambiguous)
    return refuse(P,
                  "it may call '" + *P.Ambiguous +
                      "', which two files define in the same words",
                  "give one of the files or functions another name");
  if (P.Kernel.Recurses)
    FERRY_TRY(reserveStack());
  if (P.AllInParams && !isTracing() && fillFrameOnly(Arguments))
    return cudaSuccess;

  Walker.reset(P, Frame.data());
  FramePointers.clear();
  FERRY_TRY(addVariables());
  addArguments(Arguments);
  FERRY_TRY(Walker.walk(GraphWalker::Batching::On));

  // Callees in other files find their frames only in device memory.
  bool FrameInBuffer = P.Kernel.Frame.Spilled || !P.Directory.empty();
  Layout.place(Walker.graph(), FrameInBuffer ? P.FrameSize : 0);
  if (Layout.allocationSize())
    return sendBuffer();

  Packer.pack(Layout, /*Allocation=*/nullptr);
  storeAddressesInFrame();
  if (isTracing())
    reportCopies(Walker.graph());
  return cudaSuccess;
}

RetainedBuffers LaunchBuilder::retainedBuffers() {
  RetainedBuffers Kept;
  for (const std::shared_ptr<const Snapshot> &Each : Snapshots)
    Kept.push_back(Each->Buffer);
  if (Persistent)
    Kept.push_back(Persistent);
  return Kept;
}

cudaError_t LaunchBuilder::prepareLaunch(const Plan &P, void **Arguments,
                                         cudaStream_t Stream) {
  TheStream = Stream;
  ForGraph = false;
  FERRY_TRY(prepare(P, Arguments));
  if (!ForGraph)
    return cudaSuccess;
  cudaGraph_t Graph = nullptr;
  FERRY_TRY(P.Api.CapturedGraph(Stream, &Graph));
  return attachToGraph(P.Api, Graph, retainedBuffers());
}

cudaError_t LaunchBuilder::finishLaunch(cudaError_t Result) {
  const Cuda &Api = ThePlan->Api;
  if (!Result && !ForGraph) {
    for (const std::shared_ptr<const Snapshot> &Each : Snapshots)
      if (Each->Manual && !Result)
        Result = Each->Buffer->noteUse(Api, TheStream);
    // Nothing else would keep the buffer for this launch.
    if (Result)
      Api.StreamSynchronize(TheStream);
  }
  if (!Transient)
    return Result;
  RelaxedCapture Relaxed(Api);
  if (!Result && writesBack())
    Result = writeBack(Packer, TheStream);
  cudaError_t Freed = Api.FreeAsync(Transient, TheStream);
  return Result ? Result : Freed;
}

cudaError_t LaunchBuilder::prepareNode(const Plan &P, void **Arguments,
                                       RetainedBuffers &Kept) {
  ForGraph = true;
  FERRY_TRY(prepare(P, Arguments));
  Kept = retainedBuffers();
  return cudaSuccess;
}
