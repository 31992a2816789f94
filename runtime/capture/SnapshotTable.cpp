//===- SnapshotTable.cpp - One context's snapshots ------------------------===//

#include "runtime/capture/SnapshotTable.h"

#include <utility>

using namespace ferry;
using namespace ferry::rt;

/// Mappings that are no further apart share an entry in the index.
static constexpr ptrdiff_t MaxGapInCluster = 256;

static constexpr size_t MaxMisses = 1 << 16;

static unsigned bitWidth(size_t Size) { return 64 - __builtin_clzll(Size | 1); }

static bool hasAnyOf(const Snapshot &S, HostRange Bytes) {
  bool Found = false;
  forEachOverlap(S.Mappings, Bytes, [&](auto &&...) { Found = true; });
  return Found;
}

/// Calls \p Visit with each cluster that overlaps \p Bytes, and with the
/// overlap.
template <class Visitor>
void SnapshotTable::forEachCluster(HostRange Bytes, Visitor Visit) const {
  for (const auto &[Width, Same] : Index) {
    uintptr_t Reach = std::min(uintptr_t(1) << Width,
                               reinterpret_cast<uintptr_t>(Bytes.Begin) - 1);
    for (auto At = Same.lower_bound(Bytes.Begin - Reach);
         At != Same.end() && At->first < Bytes.End; ++At)
      if (HostRange Part = Bytes.intersect({At->first, At->second.End});
          !Part.empty())
        Visit(At->second, Part);
  }
}

SnapshotTable::Handle SnapshotTable::find(Key Wanted) const {
  auto Known = Entries.find(Wanted);
  return Known == Entries.end() ? nullptr : Known->second.Data;
}

std::vector<SnapshotTable::Handle>
SnapshotTable::findAll(const char *Variable) const {
  std::vector<Handle> Found;
  for (auto At = Entries.lower_bound({Variable, nullptr});
       At != Entries.end() && At->first.first == Variable; ++At)
    Found.push_back(At->second.Data);
  return Found;
}

void SnapshotTable::insert(Key Of, const std::shared_ptr<Snapshot> &Added) {
  const char *Variable = Of.first;
  std::vector<HostRange> Ranges;
  for (const Mapping &M : Added->Mappings) {
    if (Ranges.empty() || M.Begin - Ranges.back().End > MaxGapInCluster)
      Ranges.push_back(M);
    Ranges.back().End = M.End;
  }

  assert(!Entries.count(Of) && "the snapshot is there already");
  Entry &New = Entries[Of];
  New.Data = Added;
  MissesTaken.try_emplace(Variable, ForgottenMisses + Misses.size());
  for (HostRange Range : Ranges) {
    forEachCluster(Range, [&](const Cluster &Other, HostRange Part) {
      bool Shares = false;
      if (Other.Variable != Variable)
        forEachOverlap(Added->Mappings, Part, [&](auto &, HostRange Own) {
          Shares = Shares || hasAnyOf(*Other.Of, Own);
        });
      Added->Duplicates |= Shares;
      if (Shares && Added->Manual && Other.Of->Manual)
        Sharing.insert(
            {{Variable, Other.Variable}, {Other.Variable, Variable}});
    });
    New.InIndex.push_back(Index[bitWidth(Range.size())].insert(
        {Range.Begin, {Range.End, Variable, Added.get()}}));
  }
}

void SnapshotTable::drop(const char *Variable) {
  for (std::vector<const char *> Pending = {Variable}; !Pending.empty();) {
    const char *Next = Pending.back();
    Pending.pop_back();
    MissesTaken.erase(Next);
    for (auto At = Entries.lower_bound({Next, nullptr});
         At != Entries.end() && At->first.first == Next; At = Entries.erase(At))
      for (Clusters::iterator Each : At->second.InIndex)
        Index[bitWidth(Each->second.End - Each->first)].erase(Each);
    for (auto At = Sharing.lower_bound({Next, nullptr});
         At != Sharing.end() && At->first == Next; At = Sharing.erase(At))
      Pending.push_back(At->second);
  }
}

bool SnapshotTable::dropManual(HostRange Bytes) {
  std::vector<const char *> Touched;
  forEachCluster(Bytes, [&](const Cluster &Each, HostRange Part) {
    if (Each.Of->Manual && hasAnyOf(*Each.Of, Part))
      Touched.push_back(Each.Variable);
  });
  for (const char *Variable : Touched)
    drop(Variable);
  return !Touched.empty();
}

void SnapshotTable::noteMiss(HostRange Bytes) {
  if (Misses.size() == MaxMisses) {
    ForgottenMisses += Misses.size();
    Misses.clear();
  }
  Misses.push_back(Bytes);
}

RangeSet SnapshotTable::takeMisses(const char *Variable) {
  RangeSet Found;
  auto Known = MissesTaken.find(Variable);
  if (Known == MissesTaken.end())
    return Found;
  uint64_t Taken =
      std::exchange(Known->second, ForgottenMisses + Misses.size());
  // One that is forgotten may have been anywhere, so say that it was here.
  if (Taken < ForgottenMisses)
    Found.add({Variable, Variable + 1});
  else
    for (size_t I = Taken - ForgottenMisses; I < Misses.size(); ++I)
      Found.add(Misses[I]);
  Found.sort();
  return Found;
}
