//===- ResidentDevice.cpp - Device memory that outlives launches ----------===//
//
// The memory comes from the context's pool, because cudaFree would wait for
// every stream. Uploads, downloads and frees each have a stream, so that none
// of them is held up by what another waits for.
//
//===----------------------------------------------------------------------===//

#include "runtime/resident/ResidentDevice.h"

#include "runtime/format/GuardedPages.h"
#include "runtime/memory/ParallelCopy.h"
#include "runtime/support/Report.h"
#include "runtime/support/Statistics.h"

#include <charconv>
#include <cstdio>
#include <cstring>
#include <thread>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// What is kept of the retired memory, for blocks of the same sizes.
constexpr size_t MaxRetiredBytes = size_t(1) << 30, MaxRetiredCount = 64;
/// Libraries and the driver allocate where Ferry cannot make room.
constexpr size_t Headroom = size_t(1) << 30;
constexpr size_t StageSize = size_t(8) << 20, MinStep = size_t(1) << 20;

struct Shared {
  std::mutex Lock;
  std::vector<ResidentDevice *> Devices;
  /// What a failed context could not free, with its device. A pool's memory
  /// outlives a reset.
  std::vector<std::pair<int, char *>> Orphans;
};

Shared &shared() {
  static Shared &Only = *new Shared;
  return Only;
}

size_t readLimit() {
  const char *Text = std::getenv("FERRY_RESIDENT_LIMIT");
  if (!Text || !*Text)
    return SIZE_MAX;
  uint32_t Megabytes = 0;
  const char *End = Text + std::strlen(Text);
  if (auto [Stop, Error] = std::from_chars(Text, End, Megabytes);
      Error == std::errc() && Stop == End)
    return size_t(Megabytes) << 20;
  say(std::string("FERRY_RESIDENT_LIMIT is '") + Text +
      "', but must be a number of MiB, so it is ignored");
  return SIZE_MAX;
}

} // namespace

Milestone::~Milestone() {
  std::lock_guard Guard(On.SpareEventsLock);
  On.SpareEvents.push_back(Event);
}

bool Milestone::isReached() const {
  RelaxedCapture Relaxed(On.api());
  return On.api().EventQuery(Event) != cudaErrorNotReady;
}

bool DeviceCopy::isBusyBeside(StreamId Stream) const {
  auto IsPending = [&](const MilestoneRef &Work) {
    return Work && Work->Stream != Stream &&
           Work->Stream != ResidentDevice::OwnStream && !Work->isReached();
  };
  return IsPending(Changed) ||
         std::any_of(Readers.begin(), Readers.end(), IsPending);
}

bool DeviceCopy::isHeldUp() const {
  return (Changed && Changed->isHeldUp()) ||
         std::any_of(Readers.begin(), Readers.end(),
                     std::mem_fn(&Milestone::isHeldUp));
}

void DeviceCopy::addReader(const MilestoneRef &Launch) {
  for (MilestoneRef &Each : Readers)
    if (Each->Stream == Launch->Stream) {
      if (Each != Launch)
        Each = Launch;
      return;
    }
  // A program may make a stream for each launch.
  if (constexpr size_t Few = 16; Readers.size() >= Few)
    Readers.erase(std::remove_if(Readers.begin(), Readers.end(),
                                 std::mem_fn(&Milestone::isReached)),
                  Readers.end());
  Readers.push_back(Launch);
}

cudaError_t ResidentDevice::enter() const {
  cudaStreamCaptureMode Mode = cudaStreamCaptureModeRelaxed;
  api().ThreadExchangeStreamCaptureMode(&Mode);
  unsigned long long Id = 0;
  FERRY_TRY(api().SetDevice(Context.Device));
  FERRY_TRY(api().ContextId(&Id));
  return Id == Context.Id ? cudaSuccess : cudaErrorContextIsDestroyed;
}

cudaError_t ResidentDevice::start() {
  FERRY_TRY(enter());
  for (cudaStream_t *Each : {&Own, &Fetching, &Freeing})
    FERRY_TRY(api().StreamCreateWithFlags(Each, cudaStreamNonBlocking));
  for (auto &[Device, Address] : shared().Orphans)
    if (Device == Context.Device && Address)
      api().FreeAsync(std::exchange(Address, nullptr), Freeing);
  return cudaSuccess;
}

/// libferry_heap looks up a function at its first call. A service thread could
/// not do so while the thread that waits for it is in dlopen or dlclose.
void ResidentDevice::adopt(const Cuda &New) {
  New.MemcpyAsync(nullptr, nullptr, 0, cudaMemcpyDeviceToHost, Fetching);
  Api = &New;
}

ResidentDevice *ResidentDevice::of(const Cuda &Api, DeviceContext &Context) {
  ResidentDevice *Found = Context.Resident;
  if (!Found) {
    std::lock_guard Guard(shared().Lock);
    if (Found = Context.Resident; !Found) {
      Found = shared().Devices.emplace_back(new ResidentDevice(Api, Context));
      format::serve([&] { Found->Usable = !Found->start(); });
      if (Found->Usable)
        Found->adopt(Api);
      Context.Resident = Found;
    }
  }
  if (Found->Usable && Found->Api != &Api)
    Found->adopt(Api);
  return Found->Usable ? Found : nullptr;
}

std::vector<ResidentDevice *> ResidentDevice::all() {
  std::lock_guard Guard(shared().Lock);
  return shared().Devices;
}

cudaError_t ResidentDevice::record(cudaStream_t Stream, StreamId Id,
                                   bool IsSafe, MilestoneRef &Made) {
  cudaEvent_t Event = nullptr;
  if (std::lock_guard Guard(SpareEventsLock); !SpareEvents.empty()) {
    Event = SpareEvents.back();
    SpareEvents.pop_back();
  }
  if (!Event)
    FERRY_TRY(api().EventCreateWithFlags(&Event, cudaEventDisableTiming));
  Made = std::make_shared<Milestone>(*this, Event, Id, IsSafe);
  return api().EventRecord(Event, Stream);
}

bool ResidentDevice::reuse(size_t Size, StreamId Stream, DeviceCopy &Found) {
  // `free` takes the lock, and must not wait for a call of CUDA.
  DeviceCopy Latest;
  {
    std::lock_guard Guard(Lock);
    auto Fit =
        std::find_if(Retired.rbegin(), Retired.rend(),
                     [&](const DeviceCopy &Old) { return Old.Size == Size; });
    if (Fit == Retired.rend())
      return false;
    Latest = std::move(*Fit);
    Retired.erase(std::next(Fit).base());
    RetiredBytes -= Size;
  }
  if (Latest.isBusyBeside(Stream)) {
    std::lock_guard Guard(Lock);
    RetiredBytes += Size;
    Retired.push_front(std::move(Latest));
    return false;
  }
  Found = std::move(Latest);
  return true;
}

static size_t limit() {
  static const size_t Limit = readLimit();
  return Limit;
}

bool ResidentDevice::couldHold(size_t Size) const {
  const size_t Own = Allocated;
  return Size <= limit() && (Size <= Own || shortfall(Size) <= Own);
}

size_t ResidentDevice::shortfall(size_t Size) const {
  size_t Free = 0, Total = 0;
  if (api().MemGetInfo(&Free, &Total))
    return Size;
  const size_t Wanted = Size + std::min(Headroom, Total / 16);
  const size_t Held = Allocated + Size;
  return std::max(Wanted - std::min(Wanted, Free),
                  Held - std::min(Held, limit()));
}

cudaError_t ResidentDevice::allocate(size_t Size, DeviceCopy &Made) {
  freeRetired(Amount::Excess);
  DeviceCopy New;
  if (cudaError_t Error = Context.allocate(api(), Size, Own, New.Address)) {
    api().GetLastError();
    return Error;
  }
  Allocated += New.Size = Size;
  if (cudaError_t Error =
          record(Own, OwnStream, /*IsSafe=*/true, New.Changed)) {
    retire(std::move(New));
    return Error;
  }
  Made = std::move(New);
  return cudaSuccess;
}

bool ResidentDevice::retire(DeviceCopy Old) {
  if (!Old.Address)
    return false;
  std::lock_guard Guard(Lock);
  RetiredBytes += Old.Size;
  Retired.push_back(std::move(Old));
  return RetiredBytes > MaxRetiredBytes || Retired.size() > 2 * MaxRetiredCount;
}

void ResidentDevice::freeAll() {
  if (std::lock_guard Guard(Lock); Retired.empty())
    return;
  if (!enter()) {
    freeRetired(Amount::All);
    return;
  }
  std::scoped_lock Guard(Lock, shared().Lock);
  for (const DeviceCopy &Old : std::exchange(Retired, {}))
    shared().Orphans.emplace_back(Context.Device, Old.Address);
  RetiredBytes = 0;
}

bool ResidentDevice::freeRetired(Amount How) {
  const bool All = How != Amount::Excess;
  std::vector<DeviceCopy> Freed;
  for (std::lock_guard Guard(Lock);
       !Retired.empty() && (All || RetiredBytes > MaxRetiredBytes ||
                            Retired.size() > MaxRetiredCount);
       Retired.pop_front()) {
    RetiredBytes -= Retired.front().Size;
    Freed.push_back(std::move(Retired.front()));
  }
  bool Any = false;
  for (DeviceCopy &Old : Freed) {
    // It would hold up all that the stream frees later.
    if ((How == Amount::Excess || How == Amount::Idle) && Old.isHeldUp()) {
      retire(std::move(Old));
      continue;
    }
    Any = true;
    Old.Readers.push_back(Old.Changed);
    for (const MilestoneRef &Work : Old.Readers)
      if (Work)
        api().StreamWaitEvent(Freeing, Work->Event, 0);
    Allocated -= Old.Size;
    if (api().FreeAsync(Old.Address, Freeing)) {
      std::lock_guard Guard(shared().Lock);
      shared().Orphans.emplace_back(Context.Device, Old.Address);
    }
  }
  if ((How == Amount::Idle || How == Amount::AllAtOnce) &&
      !api().StreamSynchronize(Freeing))
    Context.trimPool(api());
  return Any;
}

cudaError_t ResidentDevice::waitFor(cudaEvent_t Event) const {
  if (ftrylockfile(stdout) == 0) {
    funlockfile(stdout);
    return api().EventSynchronize(Event);
  }
  // The thread that has faulted may be in printf. A synchronization would wait
  // for it, to print what kernels have printed.
  cudaError_t Error = cudaSuccess;
  while ((Error = api().EventQuery(Event)) == cudaErrorNotReady)
    std::this_thread::yield();
  return Error;
}

cudaError_t ResidentDevice::download(char *To, const char *From, size_t Size) {
  std::lock_guard Guard(DownloadLock);
  BytesToHost += Size;
  // One part is copied on the host while the next ones cross the bus.
  size_t Step = StageSize;
  while (Step > MinStep && Step > Size / std::size(Stages))
    Step /= 2;
  auto StageOf = [&](size_t Offset) -> char *& {
    return Stages[Offset / StageSize % std::size(Stages)];
  };
  auto EventOf = [&](size_t Offset) -> cudaEvent_t & {
    return Filled[Offset / Step % std::size(Filled)];
  };
  auto Request = [&](size_t Offset) {
    if (!EventOf(Offset))
      FERRY_TRY(
          api().EventCreateWithFlags(&EventOf(Offset), cudaEventDisableTiming));
    if (!StageOf(Offset))
      FERRY_TRY(api().HostAlloc(reinterpret_cast<void **>(&StageOf(Offset)),
                                StageSize, cudaHostAllocDefault));
    FERRY_TRY(api().MemcpyAsync(StageOf(Offset) + Offset % StageSize,
                                From + Offset, std::min(Step, Size - Offset),
                                cudaMemcpyDeviceToHost, Fetching));
    return api().EventRecord(EventOf(Offset), Fetching);
  };
  for (size_t Offset = 0, Requested = 0; Offset < Size; Offset += Step) {
    for (; Requested < std::min(Size, Offset + std::size(Filled) * Step);
         Requested += Step)
      FERRY_TRY(Request(Requested));
    FERRY_TRY(waitFor(EventOf(Offset)));
    parallelCopy(To + Offset, StageOf(Offset) + Offset % StageSize,
                 std::min(Step, Size - Offset));
  }
  return cudaSuccess;
}
