//===- LaunchMirrors.h - The large blocks of one launch ---------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHMIRRORS_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHMIRRORS_H

#include "runtime/capture/CaptureGraph.h"
#include "runtime/resident/MirrorTable.h"

namespace ferry::rt {

/// Takes the regions that can stay on the device out of a launch's buffer. Call
/// choose(), reserve() and lock(), then launch, and then call noteLaunch() and
/// returnOpenParts(). A retained launch starts again at beginLaunch().
class LaunchMirrors {
public:
  /// Forgets the mirrors of the last launch.
  void clear();
  /// Keeps them for another launch.
  void beginLaunch() { Prepared = 0; }
  bool empty() const { return Uses.empty(); }
  bool writes() const { return Writes; }
  bool isLocked() const { return Locked; }
  /// The bytes of all their blocks.
  size_t size() const;

  // These are in MirrorChoice.cpp.

  /// Whether any region of \p Graph may be in a mirror.
  static bool hasCandidates(const CaptureGraph &Graph);
  /// With an \p Obstacle, it only traces that. CUDA will read \p Arguments.
  void choose(const CaptureGraph &Graph, const std::vector<void *> &Arguments,
              const char *Obstacle);

  /// Gives each mirror device memory, and points the regions there. Those for
  /// which there is none stay in the buffer. It refuses if values are lost.
  cudaError_t reserve(CaptureGraph &Graph, const LaunchSite &Site,
                      uint64_t Launch);
  /// \returns false unless each mirror is still where reserve() has left it.
  bool renew(const LaunchSite &Site, uint64_t Launch);
  /// Brings the copies up to date, and holds off all other users. After this
  /// the launch must not touch the program's memory. If \p Ready stays false,
  /// a mirror has moved, and the launch must start again.
  cudaError_t lock(const Plan &P, const LaunchSite &Site, bool &Ready);
  /// Does the work of renew() and lock(), if that is next to none. The launch
  /// then needs no WriteTurn. Otherwise it does nothing.
  bool lockIfSteady(const Plan &P, StreamId Stream, uint64_t Launch,
                    bool HasTurn);
  /// Lets other users go on, unless open parts have yet to come back.
  void noteLaunch(const MilestoneRef &Launch);
  /// Gives the host those parts, which waits for the kernel.
  cudaError_t returnOpenParts(cudaError_t Result, const LaunchSite &Site);
  /// The launch has failed, so the host keeps the pages that it had.
  /// \p HasRun says that it was refused only after its kernel.
  void undo(const Plan &P, bool HasRun);
  /// Some region has stayed in the buffer for a reason that may pass.
  bool wasHindered() const { return Hindered; }

private:
  struct Use : HostRange, MirrorUse {
    MirrorExtent Extent;
    MirrorRef Of;
    std::string Name;
    std::vector<RegionId> Regions;
    /// Why it must be copied after all, or null.
    const char *Problem = nullptr;
    char *Address = nullptr;
    uint8_t WriteUnit = 8;
  };

  void addCandidate(const CaptureGraph &Graph, RegionId Id,
                    const char *Obstacle);
  void addRegion(const CaptureGraph &Graph, RegionId Id, Use &To);
  void dropProblems(const Plan &P);
  bool obtain(Use &Each, const LaunchSite &Site, uint64_t Launch);
  cudaError_t keepOriginals(const LaunchSite &Site);
  void unlock();

  /// They are sorted by address, which is the order of their locks.
  std::vector<Use> Uses;
  /// How many of them are locked, and how many are prepared.
  size_t Locked = 0, Prepared = 0;
  bool Writes = false, Hindered = false;
  /// The open parts that come back, as they were sent.
  char *Originals = nullptr;
  const Milestone *Launched = nullptr;
};

/// Traces that \p Name is copied at each launch of \p P, and why.
void traceCopy(const Plan &P, const std::string &Name, const char *Reason);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHMIRRORS_H
