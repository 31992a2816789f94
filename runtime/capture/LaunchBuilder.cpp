//===- LaunchBuilder.cpp - One launch's arguments and buffers -------------===//
//
// A launch's buffer is allocated, filled and freed in the order of its stream.
// A graph can run at any time, so its buffer is filled at once and kept.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/LaunchBuilder.h"

#include "runtime/capture/CopyReport.h"
#include "runtime/capture/KernelLimits.h"
#include "runtime/capture/LaunchReport.h"
#include "runtime/capture/Oracle.h"
#include "runtime/capture/WriteBack.h"
#include "runtime/loops/LoopState.h"
#include "runtime/registry/HostCode.h"

#include <utility>

using namespace ferry;
using namespace ferry::rt;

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

cudaError_t LaunchBuilder::allocate(size_t Size, char *&Buffer) {
  const Cuda &Api = ThePlan->Api;
  if ((Kept.Wanted = Kept.Wanted &&
                     allocateResident(Site, Size, LaunchNumber, Kept.Buffer))) {
    Buffer = Kept.Buffer.Address;
    return Api.StreamWaitEvent(TheStream, Kept.Buffer.Changed->Event, 0);
  }
  if (!ForGraph) {
    cudaError_t Error = TheContext->allocate(Api, Size, TheStream, Transient);
    for (ResidentDevice *On = TheContext->Resident;
         Error == cudaErrorMemoryAllocation && On && !findObstacle(Api) &&
         makeRoom(*On, Size, Mirrors.empty() ? UINT64_MAX : LaunchNumber,
                  /*MayWait=*/true);) {
      Api.GetLastError();
      Error = TheContext->allocate(Api, Size, TheStream, Transient);
    }
    if (Error == cudaErrorMemoryAllocation && ThePlan->Kernel.UsesHeap)
      sayWhyLaunchFails(
          *ThePlan,
          "it needs " + std::to_string(Size + Mirrors.size()) +
              " bytes of device memory, and there are not that many",
          "let each launch use a part of the data, as a std::span");
    Buffer = Transient;
    return Error;
  }
  FERRY_TRY(TheContext->allocatePersistent(ThePlan->Api, Size, Persistent));
  Buffer = Persistent->address();
  return cudaSuccess;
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

/// Only the traversal can tell which bytes come back. If it had to wait for its
/// turn, or a turn has ended meanwhile, what it has found may have changed.
cudaError_t LaunchBuilder::findDataInTurn(void **Arguments) {
  for (;;) {
    uint64_t Ended = WriteTurn::countEnded();
    FERRY_TRY(findData(Arguments));
    const CaptureGraph &Graph = Walker.graph();
    WritesBack = false;
    if (Graph.Returned.empty())
      return cudaSuccess;
    FERRY_TRY(enterContext());
    if (Graph.WritesBack && ForGraph)
      return refuse(
          *ThePlan, "it writes back to the host, which a graph cannot do",
          "launch it outside the graph, or let it write device memory");
    if (Graph.WritesBack && OnSeveralDevices)
      return refuse(*ThePlan,
                    "several devices would each write back a copy of its data",
                    "let it write device memory");
    // An address that has escaped is no reason to refuse.
    WritesBack = !ForGraph && !OnSeveralDevices;
    if (!WritesBack || Turn.covers(Graph.Returned))
      return cudaSuccess;
    Turn.acquire(Graph.Returned);
    if (WriteTurn::countEnded() == Ended)
      return cudaSuccess;
  }
}

const RangeSet &LaunchBuilder::returned() const {
  static const RangeSet &Nothing = *new RangeSet;
  return WritesBack ? Walker.graph().Returned : Nothing;
}

void LaunchBuilder::pack(char *Buffer) {
  BufferPacker::CopyVisitor Remember;
  if (Kept.Wanted)
    Remember = [this](HostRange Bytes, char *Staged, RegionId Id) {
      Memo.add(Bytes, Staged, Id);
    };
  Packer.pack(Layout, Buffer, Remember);
  storeAddressesInFrame();
}

/// Allocates, packs and uploads the buffer that Layout describes.
cudaError_t LaunchBuilder::sendBuffer() {
  const Plan &P = *ThePlan;
  FERRY_TRY(enterContext());
  RelaxedCapture Relaxed(P.Api);
  char *Buffer = nullptr;
  FERRY_TRY(allocate(Layout.allocationSize(), Buffer));
  Bounds[0] = reinterpret_cast<uintptr_t>(Buffer);
  Bounds[1] = Layout.allocationSize();
  pack(Buffer);
  reportCopies(Layout);
  describeBuffer(Packer, returned());
  if (!ForGraph)
    return Packer.upload(*TheContext, Frame.data(), TheStream, Kept.Wanted);

  cudaStream_t Own = nullptr;
  FERRY_TRY(TheContext->ownStream(P.Api, Own));
  cudaError_t Error = Packer.upload(*TheContext, Frame.data(), Own);
  FERRY_TRY(P.Api.StreamSynchronize(Own));
  return Error;
}

/// It may compile, and it reads host memory. So no mirror may be locked yet.
cudaError_t LaunchBuilder::chooseKernel() {
  const Plan &P = *ThePlan;
  Chosen = P.Launched;
  // CUDA demands the same kernel on each of several devices.
  VariantSet *Variants = VariantSet::of(P);
  if (!Variants || OnSeveralDevices)
    return cudaSuccess;
  DeviceContext *Context = TheContext;
  if (!Context)
    FERRY_TRY(DeviceContext::current(P.Api, Context));
  const std::string *Key = Values.key(P, arguments(), *Variants, *Context);
  const LoadedVariant *Variant =
      Key ? Variants->find(*Key, *Context, TheShape) : nullptr;
  if (!Variant)
    return cudaSuccess;
  Chosen = Variant->handle();
  return Variant->recursion() ? setUpContext(*Variant->recursion())
                              : cudaSuccess;
}

cudaError_t LaunchBuilder::prepare(const Plan &P, void **Arguments) {
  format::IgnoreAllocations Ignoring;
  ThePlan = &P;
  TheContext = nullptr;
  Transient = nullptr;
  WritesBack = Waits = HasSuspects = false;
  Bounds[0] = Bounds[1] = 0;
  LiveStack = __builtin_frame_address(0);
  InGraph = {};
  Site = {};

  if (!P.Kernel.OnHost.empty()) {
    loopOfThread().Warned = P.Kernel.Warned;
    return refuse(P, P.Kernel.OnHost, "");
  }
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
  if (P.Kernel.Recurses || P.Kernel.WritesLog)
    FERRY_TRY(setUpContext(P));
  Described = describeFrame(P, Frame.data());
  bool Filled = false;
  if (anyNodeArgumentsGiven())
    FERRY_TRY(FromNodes.redeem(P, Arguments));
  if (P.MayNeedOnlyFrame && !FromNodes.any() && !isTracing())
    FERRY_TRY(fillFrameOnly(Arguments, Filled));
  if (Filled) {
    if (P.Specialized)
      Values.locate(P, Frame.data());
    return chooseKernel();
  }

  // Other threads and streams can make a mirror move. In the end the launch
  // waits for them instead, and then it copies its data.
  constexpr int TriesWithoutWaiting = 2, TriesWithMirrors = 4;
  format::HoldMemory Holding;
  for (int Try = 0;; ++Try) {
    bool Ready = true;
    FERRY_TRY(capture(Arguments, Try < TriesWithMirrors));
    FERRY_TRY(chooseKernel());
    Site.MayRestart = Try < TriesWithoutWaiting;
    if (!Mirrors.empty())
      FERRY_TRY(Mirrors.lock(P, Site, Ready));
    if (Ready)
      return cudaSuccess;
    WritesBack = false;
    FERRY_TRY(noteLaunch());
    FERRY_TRY(finishBuffer(cudaSuccess));
    forgetLaunch();
  }
}

/// Takes the large blocks that can stay on the device out of the buffer.
cudaError_t LaunchBuilder::findMirrors(bool MayKeep) {
  const Plan &P = *ThePlan;
  CaptureGraph &Graph = Walker.graph();
  if (!LaunchMirrors::hasCandidates(Graph))
    return cudaSuccess;
  FERRY_TRY(enterContext());
  const char *Obstacle = ForGraph || FromNodes.any()
                             ? "a graph keeps the values that it is given"
                         : OnSeveralDevices ? "several devices run the kernel"
                         : !MayKeep         ? "other threads keep moving it"
                                            : findObstacle(P.Api);
  if (!Obstacle && !findSite(P, TheStream, Site))
    Obstacle = "the context is not the device's primary one";
  Mirrors.choose(Graph, AllArguments, Obstacle);
  FERRY_TRY(Mirrors.reserve(Graph, Site, LaunchNumber));
  WritesBack &= !Graph.Returned.empty();
  // The host could tell from such memory that the launch has not waited.
  Waits |= Mirrors.writes() && Graph.WritesVisibly;
  return cudaSuccess;
}

/// Takes the launch through traversal, placement and packing.
cudaError_t LaunchBuilder::capture(void **Arguments, bool MayKeep) {
  const Plan &P = *ThePlan;
  Kept.Wanted = false;
  FERRY_TRY(findDataInTurn(Arguments));
  HasSuspects = !Walker.suspects().empty() && !OnSeveralDevices;
  if ((Waits = Walker.graph().WritesInPlace || HasSuspects))
    FERRY_TRY(enterContext());
  if (P.Code && (!Walker.graph().CodeSites.empty() || WritesBack)) {
    const std::vector<const char *> *Addresses = nullptr;
    FERRY_TRY(enterContext());
    FERRY_TRY(P.Code->deviceAddresses(P.Api, *TheContext, Addresses));
    Walker.setDeviceCode(Addresses);
  }
  if (Walker.hasUnseenUses())
    warnOfUnseenUses(Walker.graph(), returned());
  if (P.Kernel.Offloaded)
    FERRY_TRY(refuseRisks(Walker.graph(), Walker.suspects()));
  if (P.Specialized)
    Values.locate(Walker.graph());
  const bool MayStay = P.Kernel.UsesHeap && isResidencyWanted();
  if (MayStay) {
    LaunchNumber = nextLaunchNumber();
    Kept.Turn = returned();
    FERRY_TRY(findMirrors(MayKeep));
  }

  // Callees in other files find their frames only in device memory.
  bool FrameInBuffer = P.Kernel.Frame.Spilled || !P.Directory.empty();
  Layout.place(Walker.graph(), FrameInBuffer ? P.FrameSize : 0);
  MemoryUsed =
      Layout.imageSize() + Walker.graph().Regions.size() * sizeof(HostRegion);
  Kept.Wanted =
      MayStay && MayKeep && Caller && !FromNodes.any() &&
      (!Mirrors.empty() || Layout.imageSize() >= format::MinResidentSize) &&
      (Site.Device || findSite(P, TheStream, Site)) && shouldRetain();
  Site.Writes = WritesBack || Mirrors.writes();
  if (Layout.allocationSize()) {
    FERRY_TRY(sendBuffer());
  } else {
    pack(/*Buffer=*/nullptr);
    if (isTracing())
      reportCopies(Layout);
  }
  if (Kept.Wanted)
    retainLaunch(Arguments);
  return cudaSuccess;
}

RetainedBuffers LaunchBuilder::retainedBuffers() {
  RetainedBuffers Buffers;
  for (const std::shared_ptr<const Snapshot> &Each : Snapshots)
    Buffers.insert(Buffers.end(), Each->Buffers.begin(), Each->Buffers.end());
  if (Persistent) {
    Persistent->Targets = Buffers;
    Buffers.push_back(Persistent);
  }
  Buffers.insert(Buffers.end(), Shared.begin(), Shared.end());
  return Buffers;
}

cudaError_t LaunchBuilder::prepareLaunch(const Plan &P, void **Arguments,
                                         LaunchShape Shape, cudaStream_t Stream,
                                         const void *From) {
  TheShape = Shape;
  TheStream = Stream;
  OnSeveralDevices = !From;
  Caller = From;
  ForGraph = false;
  FERRY_TRY(prepare(P, Arguments));
  if (!Shared.empty())
    FERRY_TRY(enterContext());
  if (!ForGraph)
    return cudaSuccess;
  cudaGraph_t Graph = nullptr;
  FERRY_TRY(P.Api.CapturedGraph(Stream, &Graph));
  return attachToGraph(P.Api, Graph, retainedBuffers(), InGraph);
}

/// Keeps the buffers that can be dropped at any time until the launch has run.
cudaError_t LaunchBuilder::noteUses() {
  for (const std::shared_ptr<const Snapshot> &Each : Snapshots)
    for (const std::shared_ptr<PersistentBuffer> &Buffer : Each->Buffers)
      if (Each->Manual)
        FERRY_TRY(Buffer->noteUse(ThePlan->Api, TheStream));
  for (const std::shared_ptr<PersistentBuffer> &Buffer : Shared) {
    FERRY_TRY(Buffer->noteUse(ThePlan->Api, TheStream));
    for (const std::shared_ptr<PersistentBuffer> &Target : Buffer->Targets)
      FERRY_TRY(Target->noteUse(ThePlan->Api, TheStream));
  }
  return cudaSuccess;
}

/// Tells the data that stays on the device of the work that is now in the
/// stream.
cudaError_t LaunchBuilder::noteLaunch() {
  if (Mirrors.empty() && !Kept.Buffer.Address)
    return cudaSuccess;
  MilestoneRef &Launch = Kept.Latest;
  const cudaError_t Error =
      Launch && Launch->Stream == Site.Id
          ? ThePlan->Api.EventRecord(Launch->Event, TheStream)
          : Site.Device->record(TheStream, Site.Id, Site.Writes, Launch);
  Mirrors.noteLaunch(Launch);
  if (Launch && Kept.Buffer.Address && Kept.Buffer.Changed != Launch) {
    Kept.Buffer.Changed = Launch;
    Kept.Buffer.Readers.clear();
  }
  return Error;
}

cudaError_t LaunchBuilder::finishLaunch(cudaError_t Result) {
  const Cuda &Api = ThePlan->Api;
  if (cudaError_t Error = noteLaunch(); !Result)
    Result = Error;
  // The user must be able to interrupt a wait for the kernel.
  if ((Waits || WritesBack) && ferry_heap_defer_signals && !Mirrors.isLocked())
    ferry_heap_defer_signals(false);
  if (cudaGraphNode_t Node = nullptr;
      !Result && ForGraph && Api.has(Api.CapturedNode) &&
      !Api.CapturedNode(TheStream, &Node) && Node)
    addNode(Node, InGraph);
  if (!Result && !ForGraph) {
    Result = noteUses();
    // After an error, nothing else would keep the buffer for this launch.
    if (Result || Waits) {
      RelaxedCapture Relaxed(Api);
      cudaError_t Waited = Api.StreamSynchronize(TheStream);
      if (Waited && !Result && HasSuspects)
        explainFault(Walker.graph(), Walker.suspects());
      Result = Result ? Result : Waited;
    }
  }
  if (!Mirrors.empty())
    Result = Mirrors.returnOpenParts(Result, Site);
  const bool HasRun = !Result;
  Result = finishBuffer(Result);
  if (Result) {
    Mirrors.undo(*ThePlan, HasRun && Result == cudaErrorInvalidValue);
    Kept.In = nullptr;
  }
  return Result;
}

/// Writes back, and frees the buffer unless it is retained.
cudaError_t LaunchBuilder::finishBuffer(cudaError_t Result) {
  if (!Transient && !(WritesBack && Kept.Buffer.Address))
    return Result;
  const Cuda &Api = ThePlan->Api;
  RelaxedCapture Relaxed(Api);
  cudaError_t Held = cudaSuccess;
  if (!Result && WritesBack)
    Result = writeBack(Packer, Changes, *TheContext, TheStream);
  else if (Transient)
    Held = Packer.keepUntilSent(*TheContext, TheStream);
  if (!Transient) {
    format::IgnoreAllocations Ignoring;
    if (!Result && Kept.In && !Memo.absorb(Changes))
      Kept.In = nullptr;
    return Result;
  }
  cudaError_t Freed =
      Api.FreeAsync(std::exchange(Transient, nullptr), TheStream);
  return Result ? Result : Held ? Held : Freed;
}

void LaunchBuilder::endLaunch() {
  if (Described)
    ThePlan->Api.DescribeParameter(std::exchange(Described, nullptr), nullptr,
                                   0);
  Turn.release();
}

size_t LaunchBuilder::release() {
  forgetLaunch();
  Snapshots.clear();
  SnapshotRoots.clear();
  Persistent.reset();
  FromNodes.clear();
  Shared.clear();
  return std::exchange(MemoryUsed, 0);
}

size_t LaunchBuilder::capacity() const {
  return Walker.capacity() + Packer.capacity() + Changes.capacity() +
         Memo.capacity();
}

cudaError_t LaunchBuilder::prepareNode(const Plan &P, void **Arguments,
                                       LaunchShape Shape,
                                       RetainedBuffers &Buffers) {
  TheShape = Shape;
  OnSeveralDevices = false;
  ForGraph = true;
  Caller = nullptr;
  FERRY_TRY(prepare(P, Arguments));
  Buffers = retainedBuffers();
  return cudaSuccess;
}
