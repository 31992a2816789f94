//===- SnapshotTable.h - One context's snapshots ----------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_SNAPSHOTTABLE_H
#define FERRY_RUNTIME_CAPTURE_SNAPSHOTTABLE_H

#include "runtime/capture/ResidentData.h"
#include "runtime/format/Manifest.h"
#include "runtime/memory/DeviceContext.h"

#include <map>
#include <set>

namespace ferry::rt {

/// A device's copy of a constant or of a [[ferry::manual]] variable, and of
/// what one kernel can reach from it.
struct Snapshot : ResidentData {
  /// Its own buffer, and those of other snapshots that it uses parts of.
  RetainedBuffers Buffers;
  char *Address = nullptr; ///< Of the variable's copy.
  bool Manual = false;
  /// Some of its bytes were in a snapshot of another variable already.
  bool Duplicates = false;
};

/// All the host bytes that one context has a lasting copy of, by variable and
/// by host range. The caller locks it.
class SnapshotTable {
public:
  /// A variable's address. If a kernel follows pointers in the variable, the
  /// snapshot is that kernel's alone, and its root is part of the key.
  using Key = std::pair<const char *, const format::Root *>;
  using Handle = std::shared_ptr<const Snapshot>;

  Handle find(Key Wanted) const;
  std::vector<Handle> findAll(const char *Variable) const;
  /// Adds a snapshot, and sets its Duplicates.
  void insert(Key Of, const std::shared_ptr<Snapshot> &Added);

  /// Drops each snapshot of \p Variable. If that is manual, so go those of the
  /// manual variables that share bytes with it.
  void drop(const char *Variable);
  /// Drops the manual variables that have any of \p Bytes in a snapshot.
  /// \returns false if there is none.
  bool dropManual(HostRange Bytes);

  /// Notes a touch of bytes that are in no snapshot. They may be a part of a
  /// manual variable that no kernel has read, or that has been added since.
  void noteMiss(HostRange Bytes);
  /// The misses since \p Variable got its snapshots, or since the last call.
  RangeSet takeMisses(const char *Variable);

private:
  /// Mappings of one snapshot that lie close together.
  struct Cluster {
    const char *End;
    const char *Variable;
    const Snapshot *Of;
  };
  using Clusters = std::multimap<const char *, Cluster>;
  struct Entry {
    Handle Data;
    std::vector<Clusters::iterator> InIndex;
  };

  template <class Visitor> void forEachCluster(HostRange Bytes, Visitor) const;

  std::map<Key, Entry> Entries;
  /// By the bit width of their size, which bounds how far before a byte the
  /// clusters that hold it can start.
  std::map<unsigned, Clusters> Index;
  /// Pairs of manual variables that share bytes, in both orders.
  std::set<std::pair<const char *, const char *>> Sharing;
  /// The latest misses, and how many were before them.
  std::vector<HostRange> Misses;
  uint64_t ForgottenMisses = 0;
  /// For each variable with a snapshot, how many misses it has had.
  std::map<const char *, uint64_t> MissesTaken;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_SNAPSHOTTABLE_H
