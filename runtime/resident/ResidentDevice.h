//===- ResidentDevice.h - Device memory that outlives launches --*- C++ -*-===//

#ifndef FERRY_RUNTIME_RESIDENT_RESIDENTDEVICE_H
#define FERRY_RUNTIME_RESIDENT_RESIDENTDEVICE_H

#include "runtime/memory/DeviceContext.h"

namespace ferry::rt {

using StreamId = unsigned long long;

/// An event after a launch or an upload. A retained launch records its event
/// again each time, so whoever still holds it may wait for a later launch.
class Milestone {
public:
  Milestone(ResidentDevice &On, cudaEvent_t Event, StreamId Stream, bool IsSafe)
      : On(On), Event(Event), Stream(Stream), IsSafe(IsSafe) {}
  ~Milestone();
  Milestone(const Milestone &) = delete;
  Milestone &operator=(const Milestone &) = delete;

  /// It is true after an error too.
  bool isReached() const;
  /// Whether waiting for it might never end.
  bool isHeldUp() const { return !IsSafe && !isReached(); }

  ResidentDevice &On;
  const cudaEvent_t Event;
  const StreamId Stream;
  /// Anything may wait for it. That is so for the runtime's own stream, and for
  /// a launch that writes host data, since with FERRY_RESIDENT=0 the host would
  /// have waited. Other work may be held up by the very thread that would wait.
  const bool IsSafe;
};
using MilestoneRef = std::shared_ptr<const Milestone>;

/// Device memory, with the work that is using it.
struct DeviceCopy {
  char *Address = nullptr;
  size_t Size = 0;
  /// The latest change of any kind, and the latest that the host lacks.
  MilestoneRef Changed, Written;
  /// The latest launch of each stream that has read it since it was Changed.
  std::vector<MilestoneRef> Readers;

  /// Whether work that is not in \p Stream or in the runtime's own is pending.
  bool isBusyBeside(StreamId Stream) const;
  bool isHeldUp() const;
  void addReader(const MilestoneRef &Launch);
};

/// What resident data needs of one context.
class ResidentDevice {
public:
  static constexpr StreamId LegacyStream = ~0ULL, OwnStream = ~1ULL;

  /// \p Context is current. It is null if the service threads cannot make it
  /// so.
  static ResidentDevice *of(const Cuda &Api, DeviceContext &Context);
  static std::vector<ResidentDevice *> all();

  const Cuda &api() const { return *Api; }
  /// Makes the context current on a service thread. It fails after a reset.
  cudaError_t enter() const;
  cudaStream_t ownStream() const { return Own; }
  cudaError_t record(cudaStream_t Stream, StreamId Id, bool IsSafe,
                     MilestoneRef &Made);

  /// Takes retired memory of this size that \p Stream can use at once, if any.
  bool reuse(size_t Size, StreamId Stream, DeviceCopy &Found);
  /// Whether \p Size bytes would fit if all other data went home.
  bool couldHold(size_t Size) const;
  /// By how much \p Size more bytes would leave too little for others.
  size_t shortfall(size_t Size) const;
  cudaError_t allocate(size_t Size, DeviceCopy &Made);
  /// It does not call CUDA. \returns whether freeRetired() is due.
  bool retire(DeviceCopy Old);
  /// On a service thread: frees all that is retired, even if the context has
  /// failed.
  void freeAll();
  enum class Amount : uint8_t {
    Excess, ///< A little stays for reuse(), and so does what is held up.
    Idle,   ///< As AllAtOnce, but what is held up stays.
    All,
    AllAtOnce, ///< It waits until the driver has the memory back.
  };
  /// \returns whether there was anything to free.
  bool freeRetired(Amount How);

  /// On a service thread: waits for \p Event.
  cudaError_t waitFor(cudaEvent_t Event) const;
  /// Copies to pageable memory, and waits.
  cudaError_t download(char *To, const char *From, size_t Size);

  DeviceContext &Context;

private:
  friend class Milestone;
  ResidentDevice(const Cuda &Api, DeviceContext &Context)
      : Context(Context), Api(&Api) {}
  cudaError_t start();
  void adopt(const Cuda &New);

  /// That of the latest launch, whose file is still loaded.
  std::atomic<const Cuda *> Api;
  bool Usable = false;
  cudaStream_t Own = nullptr, Fetching = nullptr, Freeing = nullptr;
  std::atomic<size_t> Allocated{0};

  std::mutex SpareEventsLock;
  std::vector<cudaEvent_t> SpareEvents;

  std::mutex Lock;
  std::deque<DeviceCopy> Retired;
  size_t RetiredBytes = 0;

  std::mutex DownloadLock;
  /// Page-locked memory. A transfer to bytes that a core still has in its cache
  /// runs at half the speed, so there are more stages than transfers.
  char *Stages[8] = {};
  cudaEvent_t Filled[3] = {};
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_RESIDENT_RESIDENTDEVICE_H
