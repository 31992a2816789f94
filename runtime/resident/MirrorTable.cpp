//===- MirrorTable.cpp - All the mirrors of the process -------------------===//
//
// This is the PageOwner that libferry_heap calls. The table's lock is never
// held while a mirror's is taken. A mirror leaves the table only after its
// guards are gone, so that each guarded page has one.
//
//===----------------------------------------------------------------------===//

#include "runtime/resident/MirrorTable.h"

#include "runtime/format/HostExtent.h"
#include "runtime/memory/AddressKinds.h"

#include <map>
#include <pthread.h>
#include <utility>

using namespace ferry;
using namespace ferry::rt;
using format::PageRange;

namespace {

/// Each takes two mappings, of which Linux gives a process 65,530 by default.
constexpr size_t MaxMirrors = 16000;

struct Table {
  std::mutex Lock;
  /// The key of a mirror is its end.
  std::map<const char *, MirrorRef> Mirrors;
};

Table &table() {
  static Table &Only = *new Table;
  return Only;
}

std::atomic<uint64_t> LaunchCount;
/// That of the latest launch, or null if nothing has been resident since a file
/// was unloaded.
std::atomic<const Cuda *> LatestApi;
std::atomic<const char *> Ended;
std::atomic<void (*)()> DropOtherMemory = +[] {};

/// With an empty range, it gives all.
std::vector<MirrorRef> mirrorsIn(PageRange Bytes) {
  Table &T = table();
  std::lock_guard Guard(T.Lock);
  std::vector<MirrorRef> Found;
  // The padding after a mirror's end is part of its last page.
  for (auto At = T.Mirrors.upper_bound(startOfPage(Bytes.Begin));
       At != T.Mirrors.end() && (!Bytes.End || At->second->Begin < Bytes.End);
       ++At)
    Found.push_back(At->second);
  return Found;
}

void eraseIfGone(const MirrorRef &Old) {
  if (Old->Is != Mirror::Life::Gone)
    return;
  Table &T = table();
  std::lock_guard Guard(T.Lock);
  if (auto Own = T.Mirrors.find(Old->End);
      Own != T.Mirrors.end() && Own->second == Old)
    T.Mirrors.erase(Own);
}

void open(const format::HostAccess &Access) {
  for (const MirrorRef &Each : mirrorsIn(Access)) {
    std::lock_guard Guard(Each->Lock);
    Each->open(Access);
  }
}

void fetchAll(const char *Reason) {
  for (const MirrorRef &Each : mirrorsIn({})) {
    std::lock_guard Guard(Each->Lock);
    if (Each->Is == Mirror::Life::Live)
      Each->fetchAll(Reason);
  }
}

void evict(PageRange Bytes, const char *Reason) {
  for (const MirrorRef &Each : mirrorsIn(Bytes))
    evictMirror(Each, Reason);
  if (Bytes.End || !LatestApi)
    return;
  DropOtherMemory.load()();
  for (ResidentDevice *Each : ResidentDevice::all())
    Each->freeAll();
}

void registered() {
  format::IgnoreAllocations Ignoring;
  DropOtherMemory.load()();
}

bool makeRoomForProgram(size_t Bytes) {
  const Cuda *Api = LatestApi;
  format::IgnoreAllocations Ignoring;
  DeviceContext *Context = nullptr;
  size_t Free = 0, Total = 0;
  if (!Api || DeviceContext::current(*Api, Context) || !Context->Resident ||
      Api->MemGetInfo(&Free, &Total) || Bytes > Total ||
      !makeRoom(*Context->Resident, Bytes - std::min(Bytes, Free), UINT64_MAX,
                /*MayWait=*/true))
    return false;
  Api->GetLastError();
  return true;
}

bool release(PageRange Block, bool MayKeep) {
  format::DeferSignals Deferring;
  format::IgnoreAllocations Ignoring;
  bool Kept = false;
  for (const MirrorRef &Each : mirrorsIn(Block)) {
    if (Each->Begin != Block.Begin)
      continue;
    ResidentDevice *ToTrim = nullptr;
    {
      std::lock_guard Guard(Each->Lock);
      if (Each->release(MayKeep && !Ended))
        ToTrim = Each->Device;
      Kept |= Each->Is == Mirror::Life::Parked;
    }
    eraseIfGone(Each);
    // A function that a stream calls must not wait for CUDA.
    if (ToTrim && LatestApi && !ferry_heap_obstacle())
      format::serve([&] {
        if (!ToTrim->enter())
          ToTrim->freeRetired(ResidentDevice::Amount::Excess);
      });
  }
  return Kept;
}

bool reuse(PageRange Block, bool Zeroed) {
  format::DeferSignals Deferring;
  format::IgnoreAllocations Ignoring;
  for (const MirrorRef &Each : mirrorsIn(Block)) {
    std::lock_guard Guard(Each->Lock);
    if (Each->Begin == Block.Begin && !ferry_heap_obstacle() &&
        Each->unpark(Zeroed))
      return true;
  }
  return false;
}

bool start() {
  static constexpr format::PageOwner Owner = {
      open, fetchAll, evict, registered, makeRoomForProgram, release, reuse};
  if (!ferry_heap_set_owner(&Owner))
    return false;
  pthread_atfork(nullptr, nullptr, [] {
    Ended = "the process is a child of fork";
    LatestApi = nullptr;
  });
  // CUDA has started, so it shuts down after this. Destructors may come later.
  std::atexit([] {
    constexpr const char *Reason = "the program exits";
    if (!Ended.exchange(Reason) && LatestApi)
      format::serve([&] {
        for (const MirrorRef &Each : mirrorsIn({}))
          evictMirror(Each, Reason);
      });
    LatestApi = nullptr;
  });
  return true;
}

/// The mirrors that no launch has used since \p Launch, the oldest first.
std::vector<MirrorRef> leastRecentlyUsed(uint64_t Launch) {
  std::vector<std::pair<uint64_t, MirrorRef>> Found;
  for (MirrorRef &Each : mirrorsIn({}))
    if (uint64_t Used = Each->LastUse; Used < Launch)
      Found.emplace_back(Each->Is == Mirror::Life::Parked ? 0 : Used,
                         std::move(Each));
  std::sort(Found.begin(), Found.end());
  std::vector<MirrorRef> Sorted;
  Sorted.reserve(Found.size());
  for (auto &[Used, Each] : Found)
    Sorted.push_back(std::move(Each));
  return Sorted;
}

} // namespace

bool rt::isResidencyWanted() {
  static const bool Wanted = [] {
    const char *Setting = std::getenv("FERRY_RESIDENT");
    return knowsHeap() && ferry_heap_set_owner &&
           !(Setting && std::string_view(Setting) == "0");
  }();
  return Wanted;
}

const char *rt::findObstacle(const Cuda &Api) {
  if (!Api.has(Api.StreamWaitEvent))
    return "the program was linked with an earlier libferry_rt";
  if (const char *Why = Ended)
    return Why;
  if (static const bool Started = start(); !Started)
    return "Ferry cannot handle faults in this process";
  if (LatestApi != &Api)
    LatestApi = &Api;
  return ferry_heap_obstacle();
}

/// Two threads may get the same number, which is cheaper and does no harm.
uint64_t rt::nextLaunchNumber() {
  const uint64_t Next = LaunchCount.load(std::memory_order_relaxed) + 1;
  LaunchCount.store(Next, std::memory_order_relaxed);
  return Next;
}

MirrorRef rt::findMirror(const char *Address) {
  Table &T = table();
  std::lock_guard Guard(T.Lock);
  auto Found = T.Mirrors.upper_bound(Address);
  return Found != T.Mirrors.end() && Found->second->Begin <= Address &&
                 Found->second->Is == Mirror::Life::Live
             ? Found->second
             : nullptr;
}

MirrorRef rt::obtainMirror(const MirrorExtent &Extent, const std::string &Name,
                           uint64_t Launch) {
  const bool IsConstant = Extent.Is == MirrorExtent::Constant;
  Table &T = table();
  std::unique_lock Guard(T.Lock);
  static uint64_t FullAt = 0;
  if (T.Mirrors.size() >= MaxMirrors &&
      std::exchange(FullAt, Launch) != Launch) {
    Guard.unlock();
    std::vector<MirrorRef> Old = leastRecentlyUsed(Launch);
    Old.resize(std::min(Old.size(), MaxMirrors / 16));
    for (const MirrorRef &Each : Old)
      evictMirror(Each, "too many blocks are on the device");
    Guard.lock();
  }
  if (auto Next = T.Mirrors.upper_bound(Extent.Begin);
      Next != T.Mirrors.end() && Next->second->Begin < Extent.End) {
    const MirrorRef &Known = Next->second;
    return Known->Begin == Extent.Begin && Known->End == Extent.End &&
                   Known->Is == Mirror::Life::Live
               ? Known
               : nullptr;
  }
  if (T.Mirrors.size() >= MaxMirrors)
    return nullptr;
  if (!IsConstant && !ferry_heap_mark_pages(Extent.Pages, format::Guard::Open))
    return nullptr;
  // A stale pointer may lead to a block that another thread is freeing.
  if (format::GuardableExtent Now;
      Extent.Is == MirrorExtent::Known &&
      (!ferry_heap_find_guardable(Extent.Begin, &Now) ||
       Now.Begin != Extent.Begin || Now.End != Extent.End)) {
    ferry_heap_mark_pages(Extent.Pages, format::Guard::None);
    return nullptr;
  }
  auto Made = std::make_shared<Mirror>(
      HostRange{Extent.Begin, Extent.End},
      HostRange{Extent.Pages.Begin, Extent.Pages.End}, IsConstant, Name);
  Made->LastUse = Launch;
  return T.Mirrors[Extent.End] = std::move(Made);
}

void rt::evictMirror(const MirrorRef &Evicted, const char *Reason) {
  format::serve([&] {
    std::lock_guard Guard(Evicted->Lock);
    Evicted->evict(Reason);
  });
  eraseIfGone(Evicted);
}

bool rt::makeRoom(ResidentDevice &On, size_t Bytes, uint64_t Launch,
                  bool MayWait) {
  using Amount = ResidentDevice::Amount;
  bool Freed = false;
  format::serve([&] {
    auto FreeRetired = [&] {
      return !On.enter() &&
             On.freeRetired(MayWait ? Amount::AllAtOnce : Amount::Idle);
    };
    if ((Freed = FreeRetired()))
      return;
    size_t Found = 0;
    for (const MirrorRef &Each : leastRecentlyUsed(Launch)) {
      if (Found > Bytes)
        break;
      if (std::unique_lock Guard(Each->Lock, std::try_to_lock);
          Guard && Each->Device == &On && Each->address() &&
          (MayWait || !Each->isHeldUp())) {
        Found += Each->size();
        Each->evict("device memory is short");
      }
      eraseIfGone(Each);
    }
    if (Found <= Bytes)
      DropOtherMemory.load()();
    Freed = FreeRetired();
  });
  return Freed;
}

bool rt::allocateResident(const LaunchSite &Site, size_t Size, uint64_t Launch,
                          DeviceCopy &Made) {
  ResidentDevice &On = *Site.Device;
  RelaxedCapture Relaxed(On.api());
  if (On.reuse(Size, Site.Id, Made))
    return true;
  if (!On.couldHold(Size))
    return false;
  while (size_t Missing = On.shortfall(Size))
    if (!Launch || !makeRoom(On, Missing, Launch, /*MayWait=*/false))
      return false;
  return !On.allocate(Size, Made);
}

void rt::whenMemoryIsShort(void (*Drop)()) { DropOtherMemory = Drop; }

void rt::forgetModules() {
  if (!LatestApi)
    return;
  format::serve([] { evict({}, "a file with kernels is unloaded"); });
  LatestApi = nullptr;
}
