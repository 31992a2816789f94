//===- RetainedLaunches.cpp - The launches that can be repeated -----------===//
//
// A builder whose launch has used large data stays as it is, with its graph,
// its image and its buffer. The next launch of the kernel asks its LaunchMemo
// whether that will do again. A kernel has several, since a loop may swap two
// arrays, or run over the regions of a mesh.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/CopyReport.h"
#include "runtime/capture/KernelLimits.h"
#include "runtime/capture/LaunchBuilder.h"
#include "runtime/capture/Oracle.h"
#include "runtime/support/Report.h"

#include <unistd.h>
#include <unordered_map>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

/// A thread takes a builder out of its slot while it uses it.
struct rt::RetainedSet {
  static constexpr size_t Size = 32;
  std::atomic<LaunchBuilder *> Slots[Size] = {};
  std::atomic<size_t> Latest{0}, Victim{0};
  /// It grows with each launch that finds no builder, and halves with the
  /// others.
  std::atomic<size_t> Misses{0};
};

namespace {

/// After this many misses, only one launch in RetryEvery is retained.
constexpr size_t MissesBeforePause = 2 * RetainedSet::Size, RetryEvery = 64;

struct Sets {
  std::mutex Lock;
  std::unordered_map<const Plan *, RetainedSet> ByPlan;
};

Sets &sets() {
  static Sets &Only = *new Sets;
  return Only;
}

/// The host memory of all the retained builders.
std::atomic<size_t> RetainedBytes;
/// A builder that was made before the last dropRetainedLaunches() is not kept.
std::atomic<uint64_t> Epoch;

RetainedSet &setOf(const Plan &P) {
  static thread_local std::pair<const Plan *, RetainedSet *> Recent[32];
  auto &[Key, Found] =
      Recent[reinterpret_cast<uintptr_t>(&P) / sizeof P % std::size(Recent)];
  if (Key != &P) {
    std::lock_guard Guard(sets().Lock);
    Found = &sets().ByPlan[Key = &P];
  }
  return *Found;
}

void dropAll() {
  std::lock_guard Guard(sets().Lock);
  for (auto &[Key, Set] : sets().ByPlan)
    for (std::atomic<LaunchBuilder *> &Slot : Set.Slots)
      delete Slot.exchange(nullptr);
}

void dropRetainedLaunches() {
  ++Epoch;
  dropAll();
}

} // namespace

LaunchBuilder::~LaunchBuilder() { forgetLaunch(); }

void LaunchBuilder::forgetLaunch() {
  if (Kept.Buffer.Address)
    Site.Device->retire(std::exchange(Kept.Buffer, {}));
  RetainedBytes -= std::exchange(Kept.Bytes, 0);
  Kept.In = nullptr;
  Memo.clear();
  Kept.Latest = nullptr;
  Mirrors.clear();
}

bool LaunchBuilder::shouldRetain() {
  const size_t Misses = setOf(*ThePlan).Misses++;
  return (Misses < MissesBeforePause || Misses % RetryEvery == 0) &&
         Unreadable.empty() && !Mirrors.wasHindered();
}

void LaunchBuilder::retainLaunch(void **Arguments) {
  if (!Memo.seal(Layout, LiveStack))
    return;
  whenMemoryIsShort(dropRetainedLaunches);
  Kept.In = &setOf(*ThePlan);
  Kept.Slot = RetainedSet::Size;
  Kept.Epoch = Epoch;
  Kept.Arguments.assign(Arguments,
                        Arguments + ThePlan->Kernel.Arguments.size());
  static const size_t Budget =
      size_t(sysconf(_SC_PHYS_PAGES)) * format::HostPageSize / 8;
  if ((RetainedBytes += Kept.Bytes = capacity()) > Budget)
    dropAll();
}

bool LaunchBuilder::putBack() {
  if (!Kept.In || Kept.Epoch != Epoch)
    return false;
  RetainedSet &Set = *Kept.In;
  const size_t First = Kept.Slot % RetainedSet::Size;
  for (size_t I = 0; I < RetainedSet::Size; ++I) {
    // Another thread may take the builder as soon as it is in its slot.
    const size_t Slot = Kept.Slot = (First + I) % RetainedSet::Size;
    if (LaunchBuilder *Empty = nullptr;
        Set.Slots[Slot].compare_exchange_strong(Empty, this))
      return true;
  }
  Kept.Slot = Set.Victim++ % RetainedSet::Size;
  delete Set.Slots[Kept.Slot].exchange(this);
  return true;
}

/// Whether the launch is made as this builder's was, from the same frame.
bool LaunchBuilder::isSameCall(void **Arguments, const void *From,
                               const LaunchSite &Now) const {
  return Caller == From && Site.Device == Now.Device &&
         std::equal(Kept.Arguments.begin(), Kept.Arguments.end(), Arguments) &&
         !Kept.Buffer.isBusyBeside(Now.Id);
}

/// Sends the parts of the image that have changed, and the direct blocks.
cudaError_t LaunchBuilder::sendChanges() {
  // Changes this near to each other go in one transfer.
  constexpr ptrdiff_t Gap = 4096;
  const Plan &P = *ThePlan;
  const RangeSet &Changed = Memo.update();
  if (!Kept.Buffer.Address ||
      (Changed.empty() && !Layout.hasDirectBlocks() && !isTracing()))
    return cudaSuccess;
  char *const Image = Packer.inImage(Packer.start());
  const HostRange All = {Image, Image + Layout.imageSize()};
  std::vector<HostRange> Parts;
  if (const size_t Size = Layout.prefixSize();
      Size && std::memcmp(Image, Frame.data(), Size) != 0)
    Parts.push_back({Image, std::copy_n(Frame.data(), Size, Image)});
  for (HostRange Each : Changed.ranges()) {
    if (!All.contains(Each))
      continue;
    if (!Parts.empty() && Each.Begin - Parts.back().End < Gap)
      Parts.back().End = Each.End;
    else
      Parts.push_back(Each);
  }
  size_t Sent = 0;
  if (!Parts.empty() || Layout.hasDirectBlocks()) {
    RelaxedCapture Relaxed(P.Api);
    for (HostRange Each : Parts) {
      Sent += Each.size();
      FERRY_TRY(TheContext->staging().uploadNow(
          P.Api, Packer.start() + (Each.Begin - Image), Each.Begin, Each.size(),
          TheStream));
    }
    FERRY_TRY(Packer.uploadDirectBlocks(*TheContext, TheStream));
    reportDirectCopies(Layout);
  }
  if (isTracing())
    say("kernel '" + P.Kernel.Name + "' keeps its buffer of " +
        std::to_string(Layout.imageSize()) + " bytes, of which " +
        std::to_string(Sent) + " are sent");
  return cudaSuccess;
}

/// \p Is stays Same only if the launch is prepared, or has failed.
cudaError_t LaunchBuilder::repeat(const LaunchSite &Now,
                                  LaunchMemo::Verdict &Is) {
  using Verdict = LaunchMemo::Verdict;
  const Plan &P = *ThePlan;
  const uint64_t Launch = nextLaunchNumber();
  format::HoldMemory Holding(Memo.readsHeap());
  const uint64_t Ended = WriteTurn::countEnded();
  if ((Is = Memo.compare(Launch)) != Verdict::Same)
    return cudaSuccess;
  if (WritesBack) {
    Turn.acquire(Kept.Turn);
    if (WriteTurn::countEnded() != Ended &&
        (Is = Memo.compare(Launch)) != Verdict::Same)
      return cudaSuccess;
  }
  TheStream = Site.Stream = Now.Stream;
  Site.Id = Now.Id;
  Site.MayRestart = true;
  for (const auto &[Root, Taken] : SnapshotRoots) {
    std::shared_ptr<const Snapshot> Current;
    if (findSnapshot(P, *Root, *TheContext, Current) ||
        Current.get() != Taken) {
      Is = Verdict::Stale;
      return cudaSuccess;
    }
  }
  if (P.Kernel.Recurses || P.Kernel.WritesLog)
    FERRY_TRY(setUpContext(P));
  Described = describeFrame(P, Frame.data());
  FERRY_TRY(sendChanges());
  FERRY_TRY(chooseKernel());
  if (Mirrors.lockIfSteady(P, Site.Id, Launch, /*HasTurn=*/WritesBack))
    return cudaSuccess;

  format::HoldMemory Renewing;
  if (!WritesBack && !Kept.Turn.empty())
    Turn.acquire(Kept.Turn);
  bool Ready = Mirrors.renew(Site, Launch);
  if (Ready)
    FERRY_TRY(Mirrors.lock(P, Site, Ready));
  if (Ready)
    return cudaSuccess;
  Is = Verdict::Stale;
  return noteLaunch();
}

LaunchBuilder::Handle
LaunchBuilder::findRetained(const Plan &P, void **Arguments, LaunchShape Shape,
                            cudaStream_t Stream, const void *From,
                            cudaError_t &Result) {
  if (!P.Kernel.UsesHeap || !RetainedBytes || anyNodeArgumentsGiven() ||
      (!Arguments && !P.Kernel.Arguments.empty()))
    return nullptr;
  format::IgnoreAllocations Ignoring;
  RetainedSet &Set = setOf(P);
  LaunchSite Now;
  const size_t First = Set.Latest.load(std::memory_order_relaxed);
  for (size_t I = 0; I < RetainedSet::Size; ++I) {
    const size_t Slot = (First + I) % RetainedSet::Size;
    if (!Set.Slots[Slot].load(std::memory_order_relaxed))
      continue;
    if (!Now.Device && !findSite(P, Stream, Now))
      return nullptr;
    Handle Taken(Set.Slots[Slot].exchange(nullptr));
    if (!Taken || !Taken->isSameCall(Arguments, From, Now))
      continue;
    Taken->Mirrors.beginLaunch();
    Taken->TheShape = Shape;
    LaunchMemo::Verdict Is = LaunchMemo::Verdict::Same;
    Result = Taken->repeat(Now, Is);
    if (Is == LaunchMemo::Verdict::Same) {
      Set.Latest.store(Slot, std::memory_order_relaxed);
      Set.Misses.store(Set.Misses / 2, std::memory_order_relaxed);
      return Taken;
    }
    Result = cudaSuccess;
    if (Is == LaunchMemo::Verdict::Stale)
      Taken->Kept.In = nullptr;
  }
  return nullptr;
}

/// \returns false if no launch into \p Stream can keep data on the device now.
bool LaunchBuilder::findSite(const Plan &P, cudaStream_t Stream,
                             LaunchSite &Found) {
  DeviceContext *Context = nullptr;
  cudaStreamCaptureStatus Status = cudaStreamCaptureStatusNone;
  Found = {nullptr, Stream, ResidentDevice::LegacyStream};
  if (findObstacle(P.Api) || DeviceContext::current(P.Api, Context) ||
      (Stream && Stream != cudaStreamLegacy &&
       (P.Api.StreamIsCapturing(Stream, &Status) ||
        Status != cudaStreamCaptureStatusNone ||
        P.Api.StreamGetId(Stream, &Found.Id))))
    return false;
  return (Found.Device = ResidentDevice::of(P.Api, *Context));
}
