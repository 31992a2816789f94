//===- Mirror.cpp - The host's uses of a mirror ---------------------------===//

#include "runtime/resident/Mirror.h"

#include "runtime/memory/AddressKinds.h"
#include "runtime/support/Report.h"

#include <cerrno>
#include <cstdio>
#include <utility>

using namespace ferry;
using namespace ferry::rt;
using format::Guard;

namespace {

/// A fault opens at least the first, and at most the second.
constexpr size_t MinWindow = size_t(64) << 10, MaxWindow = size_t(256) << 20;
/// After this many faults since a launch, the least window doubles.
constexpr size_t FaultsPerDoubling = 256;
/// Each run is a mapping, of which Linux gives a process 65,530 by default.
constexpr ptrdiff_t MaxExtraRuns = 16000;

std::atomic<ptrdiff_t> ExtraRuns;

Guard guardFor(PageState State) {
  return State == PageState::Host ? Guard::Open
         : State == PageState::Watched || State == PageState::Shared
             ? Guard::ReadOnly
             : Guard::NoAccess;
}

format::PageRange toPages(HostRange Part) { return {Part.Begin, Part.End}; }

[[noreturn]] void die(const std::string &Message) {
  say(Message);
  std::abort();
}

std::string describe(const format::HostAccess &Access) {
  const std::string Verb = Access.Writes ? " writes" : " reads";
  if (Access.Call)
    return Access.Call + Verb;
  // dladdr would wait for a dlopen of the very thread that has faulted.
  const Segment Where = segmentOf(Access.Instruction);
  if (!Where.Found)
    return "the host" + Verb;
  char Offset[32];
  std::snprintf(Offset, sizeof Offset, "+0x%zx",
                reinterpret_cast<uintptr_t>(Access.Instruction) -
                    Where.Library);
  return std::string("the host, at ") +
         (Where.InProgram ? program_invocation_name : Where.File) + Offset +
         "," + Verb;
}

} // namespace

void Mirror::setState(HostRange Part, PageState State) {
  const auto Before = static_cast<ptrdiff_t>(States.size());
  States.set(Part, State);
  ++Changes;
  ExtraRuns += static_cast<ptrdiff_t>(States.size()) - Before;
  if (State == PageState::Host) {
    ++Version;
    HostHasZeros = false;
  }
}

void Mirror::guard(HostRange Part, PageState State) {
  if (!IsConstant && !ferry_heap_guard_pages(toPages(Part), guardFor(State)))
    die("Linux refuses to change the protection of '" + Name +
        "'\n  to fix this, raise vm.max_map_count, or set FERRY_RESIDENT=0");
  setState(Part, State);
}

RangeSet Mirror::findPins(HostRange Part) const {
  RangeSet Pins;
  ferry_heap_visit_pins(
      toPages(Part),
      [](void *Found, format::PageRange Pin) {
        static_cast<RangeSet *>(Found)->add({Pin.Begin, Pin.End});
      },
      &Pins);
  Pins.sort();
  return Pins;
}

/// A loop gets windows that double, as long as each fault is beside what it has
/// opened before. Scattered accesses get small ones, unless there are many.
HostRange Mirror::widen(HostRange Wanted, bool Writes) const {
  if (ExtraRuns > MaxExtraRuns)
    return Pages;
  auto OpenBytesAt = [&](const char *Address) -> size_t {
    const PageStates::Run *Beside = States.at(Address);
    return Beside && guardFor(Beside->State) <
                         (Writes ? Guard::ReadOnly : Guard::NoAccess)
               ? Beside->size()
               : 0;
  };
  const size_t Streak = std::min(
      Writes ? Dirtied : Fetched,
      std::max(OpenBytesAt(Wanted.Begin - 1), OpenBytesAt(Wanted.End)));
  size_t Window = MinWindow << std::min<size_t>(Faults / FaultsPerDoubling, 10);
  while (2 * Window <= std::min(Streak, MaxWindow))
    Window *= 2;
  auto Floor = [&](const char *At) {
    return At - reinterpret_cast<uintptr_t>(At) % Window;
  };
  return Pages.intersect({Floor(Wanted.Begin), Floor(Wanted.End + Window - 1)});
}

/// \returns the bytes that it has fetched, or 0 if they are lost.
size_t Mirror::fetch(HostRange Part, PageState To) {
  if (!Loss.empty())
    return 0;
  struct Transfer {
    ResidentDevice &From;
    const char *First;
    cudaError_t Error;
  } Job = {*Device, copyOf(Part.Begin), Device->enter()};
  if (!Job.Error && Copy.Written)
    Job.Error = Device->waitFor(Copy.Written->Event);
  auto Fill = [](void *Data, char *Aside, size_t Offset, size_t Size) {
    auto &[From, First, Error] = *static_cast<Transfer *>(Data);
    return !(Error = From.download(Aside, First + Offset, Size));
  };
  if (!Job.Error &&
      ferry_heap_fill_pages(toPages(Part), guardFor(To), Fill, &Job)) {
    setState(Part, To);
    HostHasZeros = false;
    return Part.size();
  }
  if (!Job.Error)
    die("Linux refuses the pages for the values of '" + Name +
        "'\n  to fix this, raise vm.max_map_count, or set FERRY_RESIDENT=0");
  Loss = Job.Error == cudaErrorContextIsDestroyed
             ? "was reset"
             : std::string("has failed with ") +
                   Device->api().GetErrorName(Job.Error);
  return 0;
}

void Mirror::open(const format::HostAccess &Access) {
  const HostRange Wanted =
      Pages.intersect(pagesAround({Access.Begin, Access.End}));
  const Guard Forbidding = Access.Writes ? Guard::ReadOnly : Guard::NoAccess;
  auto Forbids = [&](PageState State) { return guardFor(State) >= Forbidding; };
  if (Is == Life::Gone || !States.any(Wanted, Forbids))
    return;
  size_t Brought = 0, Opened = 0;
  // There is nothing to fetch or to keep of a blank block.
  for (const PageStates::Run &Each : States.in(Pages))
    if (Each.State == PageState::Blank && Each.overlaps(Wanted))
      guard(Each, PageState::Host);
  for (const PageStates::Run &Each : States.in(widen(Wanted, Access.Writes))) {
    if (Each.State == PageState::Blank || !Forbids(Each.State))
      continue;
    if (Each.State == PageState::Device)
      Brought +=
          fetch(Each, Access.Writes ? PageState::Host : PageState::Shared);
    else
      guard(Each, PageState::Host);
    Opened += Each.size();
  }
  if (States.has(Wanted, PageState::Device))
    die(describe(Access) + " '" + Name +
        "', but its values are lost: only the device had them, and it " + Loss +
        "\n  to fix this, check the launches for errors, and free such data "
        "instead of using it again");
  ++Faults;
  Fetched += Brought;
  Dirtied += Access.Writes ? Opened : 0;
  HostWrote |= Access.Writes;
  if (isTracing() && Opened)
    say(describe(Access) + " '" + Name + "' at byte " +
        std::to_string(HostRange{Begin, Access.Begin}.size()) + ": " +
        std::to_string(Brought) + " bytes are fetched" +
        (Access.Writes
             ? ", and " + std::to_string(Opened) + " will be sent again"
             : ""));
}

void Mirror::fetchAll(const char *Reason) {
  size_t Brought = 0;
  for (const PageStates::Run &Each : States.in(Pages)) {
    if (Each.State == PageState::Device)
      Brought += fetch(Each, PageState::Shared);
    if (Each.State == PageState::Blank)
      guard(Each, PageState::Host);
  }
  Fetched += Brought;
  if (isTracing() && Brought)
    say("'" + Name + "' comes home, because " + Reason + ": " +
        std::to_string(Brought) + " bytes are fetched");
}

/// Leaves all pages but the lost ones to the host.
void Mirror::dropCopy() {
  ++Changes;
  for (const PageStates::Run &Each : States.in(Pages))
    if (Each.State != PageState::Host && Each.State != PageState::Device)
      guard(Each, PageState::Host);
  if (Device)
    Device->retire(std::exchange(Copy, {}));
  Remembered.clear();
}

void Mirror::evict(const char *Reason) {
  if (Is == Life::Gone)
    return;
  fetchAll(Reason);
  dropCopy();
  if (!States.has(Pages, PageState::Device))
    release(/*MayPark=*/false);
}

bool Mirror::release(bool MayPark) {
  if (Is == Life::Gone)
    return false;
  ++Version;
  ++Changes;
  if (MayPark && KernelWrote && !HostWrote && Loss.empty() && Copy.Address) {
    if (States.any(Pages, [](PageState State) {
          return guardFor(State) != Guard::NoAccess;
        })) {
      guard(Pages, PageState::Blank);
      HostHasZeros = false;
    }
    setState(Pages, PageState::Blank);
    if (HostHasZeros || ferry_heap_discard_pages(toPages(Pages))) {
      HostHasZeros = true;
      Is = Life::Parked;
      return false;
    }
  }
  for (const PageStates::Run &Each : States.in(Pages))
    if (Each.State != PageState::Host)
      guard(Each, PageState::Host);
  if (!IsConstant)
    ferry_heap_mark_pages(toPages(Pages), Guard::None);
  Is = Life::Gone;
  return Device && Device->retire(std::exchange(Copy, {}));
}

bool Mirror::unpark(bool Zeroed) {
  if (Is != Life::Parked || !HostHasZeros)
    return false;
  MustBeZero = Zeroed;
  KernelWrote = false;
  Remembered.clear();
  Is = Life::Live;
  return true;
}

bool Mirror::watch(HostRange Bytes) {
  if (Is != Life::Live || ferry_heap_obstacle() ||
      States.has(Bytes, PageState::Device))
    return false;
  bool Pinned = false;
  for (const PageStates::Run &Each : States.in(Bytes)) {
    if (Each.State != PageState::Host)
      continue;
    ferry_heap_mark_pages(toPages(Each), Guard::ReadOnly);
    const bool IsFree = findPins(Each).empty();
    guard(Each, IsFree ? PageState::Watched : PageState::Host);
    Pinned |= !IsFree;
  }
  Faults = Dirtied = 0;
  return !Pinned;
}
