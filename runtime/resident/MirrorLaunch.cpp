//===- MirrorLaunch.cpp - A launch's use of a mirror ----------------------===//
//
// A launch keeps the values that it was given, so a change of the copy must not
// overtake an earlier launch. Within one stream, the stream sees to that.
// Across streams, the later launch waits if the earlier one's Milestone is
// safe. If not, it moves the mirror to new memory, and leaves the old to the
// earlier launch.
//
//===----------------------------------------------------------------------===//

#include "runtime/memory/ParallelCopy.h"
#include "runtime/resident/Mirror.h"
#include "runtime/support/Report.h"

#include <set>
#include <utility>

using namespace ferry;
using namespace ferry::rt;
using format::HostPageSize;

namespace {

/// After this many rewrites in a row, the guards stay off for a while.
constexpr size_t RewritesBeforePause = 3, LongestPause = 64;
/// Data bounces if it has crossed the bus so often, and for one launch in so
/// many.
constexpr size_t BouncesForNote = 10, LaunchesPerBounce = 8;
/// Zeros are looked for in parts of this size.
constexpr size_t ZeroUnit = size_t(128) << 10;

size_t sizeOf(const RangeSet &Bytes) {
  size_t Size = 0;
  for (HostRange Each : Bytes.ranges())
    Size += Each.size();
  return Size;
}

bool isZero(const char *Bytes, size_t Size) {
  return !*Bytes && !std::memcmp(Bytes, Bytes + 1, Size - 1);
}

void noteBounce(const std::string &Name) {
  static auto &Lock = *new std::mutex;
  static auto &Noted = *new std::set<std::string>;
  std::lock_guard Guard(Lock);
  if (Noted.insert(Name).second)
    say("'" + Name +
        "' moves between the host and the device at every step; to keep it on "
        "the device, use it only in kernels, and set FERRY_TRACE=1 to see "
        "where the host does");
}

} // namespace

char *Mirror::address() const {
  return Copy.Address
             ? Copy.Address + size_t(Begin - Copy.Address) % HostPageSize
             : nullptr;
}

void Mirror::setCopy(ResidentDevice &On, DeviceCopy Made) {
  Device = &On;
  Copy = std::move(Made);
}

bool Mirror::hasLost(const MirrorUse &Use) const {
  return !Loss.empty() &&
         std::any_of(Use.Needed.ranges().begin(), Use.Needed.ranges().end(),
                     [&](HostRange Each) {
                       return States.has(Each, PageState::Device);
                     });
}

/// Visits the needed bytes that the host may write at any time.
template <class Visitor>
void Mirror::forEachOpen(const MirrorUse &Use, Visitor Visit) const {
  for (HostRange Each : Use.Needed.ranges()) {
    if (HostRange Head = Each.intersect({Begin, Pages.Begin}); !Head.empty())
      Visit(Head);
    for (const PageStates::Run &Run : States.in(Each))
      if (Run.State < PageState::Shared)
        Visit(Run);
    if (HostRange Tail = Each.intersect({Pages.End, End}); !Tail.empty())
      Visit(Tail);
  }
}

bool Mirror::isRemembered(HostRange Part) const {
  return std::any_of(Remembered.begin(), Remembered.end(), [&](auto &Each) {
    return Each.first == Part.Begin && Each.second.size() == Part.size() &&
           !std::memcmp(Each.second.data(), Part.Begin, Part.size());
  });
}

/// Whether there is more to do than to order the launch. Most often there is
/// not, and then this allocates nothing.
bool Mirror::needsSending(const MirrorUse &Use) const {
  for (HostRange Each : Use.Written.ranges())
    if (!Pages.contains(Each) || States.any(Each, [](PageState State) {
          return State != PageState::Device;
        }))
      return true;
  if (std::all_of(Use.Needed.ranges().begin(), Use.Needed.ranges().end(),
                  [&](HostRange Each) {
                    return Pages.contains(Each) &&
                           !States.any(Each, [](PageState State) {
                             return State < PageState::Shared;
                           });
                  }))
    return false;
  bool Differs = false;
  forEachOpen(Use, [&](HostRange Part) { Differs |= !isRemembered(Part); });
  return Differs;
}

void Mirror::countBounce(const MirrorUse &Use) {
  if (!Faults && !Fetched && !Unguarded) {
    Rewrites = 0;
    return;
  }
  const size_t Used = sizeOf(Use.Needed);
  if (Unguarded || 2 * std::max(Fetched, Dirtied) > Used) {
    ++Bounces;
    if (Bounces >= BouncesForNote && Bounces * LaunchesPerBounce >= Launches)
      noteBounce(Name);
  }
  if (Unguarded)
    --Unguarded;
  else if (4 * Dirtied < 3 * Used || Used < format::MinResidentSize)
    Rewrites = 0;
  else if (++Rewrites >= RewritesBeforePause)
    Unguarded = std::min(
        size_t(4) << std::min<size_t>(2 * (Rewrites - RewritesBeforePause), 16),
        LongestPause);
  Faults = Fetched = Dirtied = 0;
}

bool Mirror::moveCopy(const LaunchSite &Site, bool WithContents) {
  const Cuda &Api = Device->api();
  RelaxedCapture Relaxed(Api);
  DeviceCopy New;
  if (!Site.MayRestart ||
      (!Device->reuse(Copy.Size, ResidentDevice::OwnStream, New) &&
       (Device->shortfall(Copy.Size) || Device->allocate(Copy.Size, New))))
    return false;
  New.Readers.clear();
  if (!WithContents) {
    format::serve([&] { fetchAll("launches in two streams are changing it"); });
    dropCopy();
    Copy = std::move(New);
    Copy.Written = nullptr;
    return true;
  }
  const char *Old = address();
  ++Changes;
  std::swap(Copy, New);
  cudaStream_t Own = Device->ownStream();
  if ((New.Changed && Api.StreamWaitEvent(Own, New.Changed->Event, 0)) ||
      Api.MemcpyAsync(address(), Old, std::max(End, Pages.End) - Begin,
                      cudaMemcpyDeviceToDevice, Own) ||
      Device->record(Own, ResidentDevice::OwnStream, true, Copy.Changed)) {
    std::swap(Copy, New);
    Device->retire(std::move(New));
    return false;
  }
  New.addReader(Copy.Written = Copy.Changed);
  Device->retire(std::move(New));
  return true;
}

cudaError_t Mirror::order(MirrorUse &Use, const LaunchSite &Site, bool &Moved) {
  Use.IsBehind = needsSending(Use);
  auto IsOwn = [&](const MilestoneRef &Work) {
    return Work->Stream == Site.Id;
  };
  auto IsHeldUp = [](const MilestoneRef &Work) {
    return Work && Work->isHeldUp();
  };
  auto WaitFor = [&](const MilestoneRef &Work) {
    return Device->api().StreamWaitEvent(Site.Stream, Work->Event, 0);
  };
  if (Copy.Changed && !IsOwn(Copy.Changed) &&
      std::none_of(Copy.Readers.begin(), Copy.Readers.end(), IsOwn)) {
    if (IsHeldUp(Copy.Changed) &&
        (Moved = moveCopy(Site, /*WithContents=*/false)))
      return cudaSuccess;
    FERRY_TRY(WaitFor(Copy.Changed));
  }
  if (!Use.IsBehind && Use.Written.empty())
    return cudaSuccess;
  if (std::any_of(Copy.Readers.begin(), Copy.Readers.end(),
                  [&](auto &Work) { return !IsOwn(Work) && IsHeldUp(Work); }) &&
      (Moved = moveCopy(Site, /*WithContents=*/!IsHeldUp(Copy.Changed))))
    return cudaSuccess;
  for (const MilestoneRef &Work : Copy.Readers)
    if (!IsOwn(Work))
      FERRY_TRY(WaitFor(Work));
  return cudaSuccess;
}

/// Makes each page that can be guarded Shared, and lists those that the copy
/// lacks. Of the others, those that the kernel may write go to the Host.
void Mirror::takePages(MirrorUse &Use, RangeSet &ToSend, RangeSet &ToZero) {
  for (HostRange Each : Use.Needed.ranges()) {
    for (const PageStates::Run &Run : States.in(pagesAround(Each))) {
      const bool IsWritten = Use.Written.overlaps(Run);
      if (Run.State == PageState::Device ||
          (Run.State == PageState::Shared && !IsWritten))
        continue;
      if (Run.State == PageState::Blank) {
        const bool Taken = Use.Written.contains(Run);
        if (MustBeZero || !Taken)
          ToZero.add(Run);
        if (Taken) {
          setState(Run, PageState::Device);
          Use.Taken.push_back(Run);
        } else {
          guard(Run, PageState::Shared);
        }
        continue;
      }
      if (Unguarded) {
        Use.WhyOpen = "the host rewrites it between launches";
        if (Run.State != PageState::Host)
          guard(Run, PageState::Host);
        continue;
      }
      if (!IsConstant)
        ferry_heap_mark_pages({Run.Begin, Run.End}, format::Guard::NoAccess);
      findPins(Run).split(Run, [&](HostRange Part, bool IsPinned) {
        if (IsPinned)
          Use.WhyOpen = "a call or a library is using them";
        if (Run.State == PageState::Shared)
          return guard(Part, IsPinned ? PageState::Host : PageState::Shared);
        Use.Guardable.split(Part, [&](HostRange Own, bool IsGuardable) {
          const bool Guarded = IsGuardable && !IsPinned;
          guard(Own, Guarded ? PageState::Shared : PageState::Host);
          if (Guarded)
            ToSend.add(Own);
        });
      });
    }
  }
}

/// Pages that the host has never touched hold zeros, which need not be sent.
cudaError_t Mirror::send(HostRange Part, MirrorUse &Use, cudaStream_t Stream) {
  std::vector<char> Zero((Part.size() + ZeroUnit - 1) / ZeroUnit);
  copyInSlices(Part.size(), [&](size_t Offset, size_t Size) {
    for (size_t At = Offset; At < Offset + Size; At += ZeroUnit)
      Zero[At / ZeroUnit] =
          isZero(Part.Begin + At, std::min(ZeroUnit, Part.size() - At));
  });
  const Cuda &Api = Device->api();
  for (auto First = Zero.begin(), Next = First; First != Zero.end();
       First = Next) {
    Next = std::find(First, Zero.end(), !*First);
    const HostRange Same =
        Part.intersect({Part.Begin + (First - Zero.begin()) * ZeroUnit,
                        Part.Begin + (Next - Zero.begin()) * ZeroUnit});
    char *To = copyOf(Same.Begin);
    Use.Sent += *First ? 0 : Same.size();
    FERRY_TRY(*First ? Api.MemsetAsync(To, 0, Same.size(), Stream)
                     : Device->Context.staging().uploadNow(
                           Api, To, Same.Begin, Same.size(), Stream));
  }
  return cudaSuccess;
}

cudaError_t Mirror::sendOpen(HostRange Part, MirrorUse &Use,
                             cudaStream_t Stream) {
  const char *From = Part.Begin;
  Use.Written.split(Part, [&](HostRange Own, bool IsWritten) {
    if (IsWritten)
      Use.Returning.push_back(Own);
  });
  if (Part.size() <= HostPageSize && !Use.Written.overlaps(Part))
    From = Remembered.emplace_back(From, std::vector(Part.Begin, Part.End))
               .second.data();
  Use.Sent += Part.size();
  return Device->Context.staging().uploadNow(Device->api(), copyOf(Part.Begin),
                                             From, Part.size(), Stream);
}

void Mirror::countLaunch(MirrorUse &Use) {
  ForeignLaunches = 0;
  ++Launches;
  Use.ChangedInStream = false;
  Use.Taken.clear();
  if (!Use.Written.empty()) {
    KernelWrote = true;
    Version.store(Version + 1, std::memory_order_relaxed);
  }
}

cudaError_t Mirror::prepare(MirrorUse &Use, const LaunchSite &Site) {
  Use.Sent = Use.Steady = 0;
  Use.WhyOpen = nullptr;
  Use.Returning.clear();
  countLaunch(Use);
  countBounce(Use);
  if (!Use.IsBehind) {
    Use.Steady = Remembered.empty() ? Changes : 0;
    return cudaSuccess;
  }

  // Other streams can wait for an upload in the runtime's own.
  const Cuda &Api = Device->api();
  RelaxedCapture Relaxed(Api);
  Use.ChangedInStream =
      Site.Writes || Copy.isBusyBeside(ResidentDevice::OwnStream);
  cudaStream_t Stream = Use.ChangedInStream ? Site.Stream : Device->ownStream();
  RangeSet ToSend, ToZero;
  takePages(Use, ToSend, ToZero);
  Remembered.clear();
  cudaError_t Error = cudaSuccess;
  for (HostRange Each : ToSend.ranges())
    Error = Error ? Error : send(Each, Use, Stream);
  for (HostRange Each : ToZero.ranges())
    Error = Error ? Error
                  : Api.MemsetAsync(copyOf(Each.Begin), 0, Each.size(), Stream);
  forEachOpen(Use, [&](HostRange Part) {
    Error = Error ? Error : sendOpen(Part, Use, Stream);
  });
  if (!Use.ChangedInStream) {
    const cudaError_t Recorded =
        Device->record(Stream, ResidentDevice::OwnStream, true, Copy.Changed);
    Error = Error ? Error
            : Recorded
                ? Recorded
                : Api.StreamWaitEvent(Site.Stream, Copy.Changed->Event, 0);
    Copy.Readers.clear();
  }
  if (Error) {
    for (const RangeSet *Unsent : {&ToSend, &ToZero})
      for (HostRange Each : Unsent->ranges())
        guard(Each, PageState::Host);
    Remembered.clear();
    return Error;
  }
  for (HostRange Each : Use.Written.ranges())
    for (const PageStates::Run &Run : States.in(pagesAround(Each)))
      if (Run.State == PageState::Shared) {
        guard(Run, PageState::Device);
        Use.Taken.push_back(Run);
      }
  return cudaSuccess;
}

void Mirror::noteLaunch(const MirrorUse &Use, const MilestoneRef &Launch) {
  if (!Use.ChangedInStream && Use.Written.empty())
    return Copy.addReader(Launch);
  // Even a reference count shows in the cost of a launch.
  if (Copy.Changed != Launch)
    Copy.Changed = Launch;
  Copy.Readers.clear();
  if (!Use.Written.empty() && Copy.Written != Launch)
    Copy.Written = Launch;
}

bool Mirror::undo(const MirrorUse &Use, const Milestone *Launch) {
  if (Is != Life::Live || (Launch && Copy.Written.get() != Launch))
    return Use.Written.empty();
  for (HostRange Each : Use.Taken)
    for (const PageStates::Run &Run : States.in(Each))
      if (Run.State == PageState::Device)
        guard(Run, PageState::Host);
  return std::none_of(
      Use.Written.ranges().begin(), Use.Written.ranges().end(),
      [&](HostRange Each) { return States.has(Each, PageState::Device); });
}
