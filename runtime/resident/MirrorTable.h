//===- MirrorTable.h - All the mirrors of the process -----------*- C++ -*-===//

#ifndef FERRY_RUNTIME_RESIDENT_MIRRORTABLE_H
#define FERRY_RUNTIME_RESIDENT_MIRRORTABLE_H

#include "runtime/resident/Mirror.h"

namespace ferry::rt {

using MirrorRef = std::shared_ptr<Mirror>;

struct MirrorExtent : format::GuardableExtent {
  enum Kind : uint8_t {
    Known,    ///< ferry_heap_find_guardable() has found it.
    Variable, ///< Only a manifest knows its bounds.
    Constant, ///< It is in the program's read-only data.
  };
  Kind Is = Known;
};

/// Whether the process has libferry_heap, and FERRY_RESIDENT is not 0.
bool isResidencyWanted();
/// Why a launch that uses \p Api cannot keep data on the device now, or null.
/// The first call starts the handling of faults.
const char *findObstacle(const Cuda &Api);
uint64_t nextLaunchNumber();

/// The live mirror that has the byte at \p Address, or null.
MirrorRef findMirror(const char *Address);
/// Gives the mirror of \p Extent, and makes one if there is none. It is null if
/// another overlaps it, if it has been freed, or if there are too many.
MirrorRef obtainMirror(const MirrorExtent &Extent, const std::string &Name,
                       uint64_t Launch);
void evictMirror(const MirrorRef &Evicted, const char *Reason);

/// Sends data home that no launch has used since \p Launch, until \p Bytes are
/// free. \returns false if there was none. \p MayWait lets it wait for any
/// kernel, which is right only if the alternative is to fail.
bool makeRoom(ResidentDevice &On, size_t Bytes, uint64_t Launch, bool MayWait);
/// Allocates for the launch numbered \p Launch. With a number of 0, it sends no
/// other data home.
bool allocateResident(const LaunchSite &Site, size_t Size, uint64_t Launch,
                      DeviceCopy &Made);

/// \p Drop is to retire the memory from allocateResident() that is no mirror's.
/// It is also called before a reset, when a file is unloaded, and when CUDA has
/// registered host memory.
void whenMemoryIsShort(void (*Drop)());

/// A file is about to be unloaded, with its plans and its CUDA runtime.
void forgetModules();

} // namespace ferry::rt

#endif // FERRY_RUNTIME_RESIDENT_MIRRORTABLE_H
