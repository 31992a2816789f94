//===- Mirror.h - A large block that keeps a device copy --------*- C++ -*-===//
//
// Each page of the block has a PageState, and a guard that fits it:
//
//              a launch reads          a launch may write
//      Host  ----------------> Shared ------------------> Device
//            <----------------        <------------------
//             the host writes           the host reads
//
// A page that cannot be guarded stays with the Host, and is an "open part" of
// each launch. That is so if another variable shares it, or if a call has
// pinned it. Open parts are sent each time, and come back as unguarded data
// does.
//
// Mirror.cpp has the host's side, and MirrorLaunch.cpp that of a launch.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_RESIDENT_MIRROR_H
#define FERRY_RUNTIME_RESIDENT_MIRROR_H

#include "runtime/format/GuardedPages.h"
#include "runtime/resident/PageStates.h"
#include "runtime/resident/ResidentDevice.h"

#include <string>

namespace ferry::rt {

inline const char *startOfPage(const char *Address) {
  return Address - reinterpret_cast<uintptr_t>(Address) % format::HostPageSize;
}
/// The pages that \p Bytes touch.
inline HostRange pagesAround(HostRange Bytes) {
  return {startOfPage(Bytes.Begin),
          startOfPage(Bytes.End + format::HostPageSize - 1)};
}
/// The pages that \p Bytes fill.
inline HostRange pagesInside(HostRange Bytes) {
  return {pagesAround({Bytes.Begin, Bytes.Begin}).End, startOfPage(Bytes.End)};
}

/// The stream of a launch, and what the launch may do.
struct LaunchSite {
  ResidentDevice *Device = nullptr;
  cudaStream_t Stream = nullptr;
  StreamId Id = 0;
  /// It writes host data, so its Milestone will be safe.
  bool Writes = false;
  /// It can start again if a mirror gets other memory.
  bool MayRestart = true;
};

/// What one launch needs of a mirror.
struct MirrorUse {
  RangeSet Needed, Written;
  /// The pages that hold nothing but what the kernel may use.
  RangeSet Guardable;

  // The mirror sets the rest.

  /// The copy or the guards are not yet as the launch needs them.
  bool IsBehind = false;
  /// While the mirror has had so many changes, the launch needs nothing of it.
  uint64_t Steady = 0;
  size_t Sent = 0;
  /// The launch has changed the copy, in its own stream.
  bool ChangedInStream = false;
  /// The open parts that the kernel may write.
  std::vector<HostRange> Returning;
  /// The pages that the host had until this launch took them.
  std::vector<HostRange> Taken;
  /// Why there are open parts, if that is worth a trace.
  const char *WhyOpen = nullptr;
};

/// Its range is the block or the variable. A caller holds Lock for each member
/// function.
class Mirror : public HostRange {
public:
  enum class Life : uint8_t { Live, Parked, Gone };

  /// \p IsConstant says that the pages are read-only and need no guard.
  Mirror(HostRange Extent, HostRange Pages, bool IsConstant, std::string Name)
      : HostRange(Extent), Pages(Pages), IsConstant(IsConstant),
        Name(std::move(Name)), States(Pages) {}

  // The host's side.

  void open(const format::HostAccess &Access);
  /// Lets the host read everything, unless the device has failed.
  void fetchAll(const char *Reason);
  /// Also removes the guards and retires the copy. It is then Gone, unless some
  /// values are lost.
  void evict(const char *Reason);
  /// The block is freed. \returns whether freeRetired() is due for Device.
  bool release(bool MayPark);
  bool unpark(bool Zeroed);
  /// Makes \p Bytes, which are whole pages, read-only if nothing uses them.
  bool watch(HostRange Bytes);

  // The side of a launch.

  /// The device address of Begin, or null if it has no copy.
  char *address() const;
  bool isHeldUp() const { return Copy.isHeldUp(); }
  size_t sizeOfCopy() const { return size() + 2 * format::HostPageSize + 16; }
  void setCopy(ResidentDevice &On, DeviceCopy Made);
  bool hasLost(const MirrorUse &Use) const;
  /// Makes the next launch in Site.Stream wait for all that it must. If \p
  /// Moved is set instead, the copy has a new address.
  cudaError_t order(MirrorUse &Use, const LaunchSite &Site, bool &Moved);
  /// After order(): makes the copy current for that launch.
  cudaError_t prepare(MirrorUse &Use, const LaunchSite &Site);
  /// Whether order() and prepare() would have nothing to do but to count.
  bool isSteady(const MirrorUse &Use, StreamId Stream) const {
    auto IsOwn = [&](const MilestoneRef &Work) {
      return Work->Stream == Stream;
    };
    return Use.Steady == Changes &&
           (Copy.Readers.empty()
                ? IsOwn(Copy.Changed)
                : Copy.Readers.size() == 1 && IsOwn(Copy.Readers[0]));
  }
  /// This stands for those two if it is.
  void countLaunch(MirrorUse &Use);
  void noteLaunch(const MirrorUse &Use, const MilestoneRef &Launch);
  /// The launch has failed, and the host keeps what it had before.
  /// \returns false if it had not all that the kernel may have written.
  bool undo(const MirrorUse &Use, const Milestone *Launch);

  const HostRange Pages;
  const bool IsConstant;
  const std::string Name;
  std::mutex Lock;
  std::atomic<Life> Is{Life::Live};
  /// When a launch has last used it, by nextLaunchNumber().
  std::atomic<uint64_t> LastUse{0};
  /// It changes whenever the host's values may have.
  std::atomic<uint64_t> Version{1};
  ResidentDevice *Device = nullptr;
  /// Why the values of the Device pages are lost, if they are.
  std::string Loss;
  /// The launches in a row that have wanted it on another device.
  unsigned ForeignLaunches = 0;

private:
  void setState(HostRange Part, PageState State);
  void guard(HostRange Part, PageState State);
  HostRange widen(HostRange Wanted, bool Writes) const;
  size_t fetch(HostRange Part, PageState To);
  void dropCopy();
  RangeSet findPins(HostRange Part) const;

  char *copyOf(const char *Host) const { return address() + (Host - Begin); }
  bool needsSending(const MirrorUse &Use) const;
  void countBounce(const MirrorUse &Use);
  bool moveCopy(const LaunchSite &Site, bool WithContents);
  void takePages(MirrorUse &Use, RangeSet &ToSend, RangeSet &ToZero);
  cudaError_t send(HostRange Part, MirrorUse &Use, cudaStream_t Stream);
  cudaError_t sendOpen(HostRange Part, MirrorUse &Use, cudaStream_t Stream);
  bool isRemembered(HostRange Part) const;
  template <class Visitor> void forEachOpen(const MirrorUse &, Visitor) const;

  PageStates States;
  DeviceCopy Copy;
  /// It counts the changes of States, of the Life, and of the copy's address.
  uint64_t Changes = 1;
  /// The small open parts that the copy has, with their bytes.
  std::vector<std::pair<const char *, std::vector<char>>> Remembered;
  /// What has happened since it was allocated.
  bool KernelWrote = false, HostWrote = false, HostHasZeros = false;
  bool MustBeZero = false;
  /// What the host has done since the last launch.
  size_t Faults = 0, Fetched = 0, Dirtied = 0;
  /// The launches, those before which most of it has crossed the bus, and those
  /// in a row before which the host has rewritten it.
  size_t Launches = 0, Bounces = 0, Rewrites = 0;
  /// For this many launches, guards are not worth their cost.
  size_t Unguarded = 0;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_RESIDENT_MIRROR_H
