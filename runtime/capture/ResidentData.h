//===- ResidentData.h - Host bytes that are on a device ---------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_RESIDENTDATA_H
#define FERRY_RUNTIME_CAPTURE_RESIDENTDATA_H

#include "runtime/support/HostRanges.h"

namespace ferry::rt {

/// A lookup checks this many pointers on the way from a variable to a mapping.
constexpr unsigned MaxCheckedOwners = 16;

/// Bytes of the host, and the device address of their copy.
struct Mapping : HostRange {
  char *Copy;
  /// The host address of a pointer that leads here. It is null for a variable,
  /// and past MaxCheckedOwners.
  const char *Owner = nullptr;

  char *copyOf(const char *Host) const { return Copy + (Host - Begin); }
  const char *originalOf(const char *InCopy) const {
    return Begin + (InCopy - Copy);
  }
};

/// A pointer that has another value in its copy.
struct Relocation {
  const char *Field;
  const char *OnHost, *OnDevice;
};

/// A copy that outlives a launch.
struct ResidentData {
  /// The device address of \p Bytes, if all of them are here.
  char *findCopy(HostRange Bytes) const;
  bool overlaps(HostRange Bytes) const;
  const Relocation *findRelocation(const char *Field) const;
  /// Calls \p Visit with each relocation that overlaps \p Bytes.
  template <class Visitor>
  void forEachRelocation(HostRange Bytes, Visitor Visit) const {
    auto At = std::partition_point(
        Relocations.begin(), Relocations.end(), [&](const Relocation &R) {
          return R.Field + sizeof R.OnHost <= Bytes.Begin;
        });
    for (; At != Relocations.end() && At->Field < Bytes.End; ++At)
      Visit(*At);
  }

  std::vector<Mapping> Mappings;       ///< Sorted, and disjoint on the host.
  std::vector<Relocation> Relocations; ///< Sorted by field.

private:
  const Mapping *findMapping(HostRange Bytes) const;
  bool isStillOwned(const Mapping &Found) const;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_RESIDENTDATA_H
