//===- Snapshots.cpp - Data that goes to a device once --------------------===//

#include "runtime/capture/Snapshots.h"

#include "runtime/capture/CopyReport.h"
#include "runtime/capture/OwnedData.h"
#include "runtime/capture/SnapshotBuilder.h"
#include "runtime/memory/AddressKinds.h"

using namespace ferry;
using namespace ferry::rt;

namespace {

struct Tables {
  std::mutex Lock;
  std::map<DeviceContext *, SnapshotTable> OfContext;
  /// Is held while a snapshot is taken, so that the next one can agree with it.
  std::mutex Taking;
};

Tables &tables() {
  static Tables &Only = *new Tables;
  return Only;
}

/// Calls \p Use with the table of \p In, under its lock.
template <class User> auto withTable(DeviceContext &In, User Use) {
  std::lock_guard Guard(tables().Lock);
  return Use(tables().OfContext[&In]);
}

/// Whether a constant has its final value. A static constructor can launch a
/// kernel before the constant's own initializer has run, and what that launch
/// sees must not be cached. A library is initialized before its users are.
bool isSettled(const format::VariableRecord &Variable) {
  if (Variable.Settled && __atomic_load_n(Variable.Settled, __ATOMIC_ACQUIRE))
    return true;
  Segment Home = segmentOf(Variable.Address);
  return !Home.Writable || (Home.Library && !Home.InProgram &&
                            Home.Library != segmentOf(&Variable).Library);
}

/// Whether a plain copy of the variable serves, as it does other kernels.
bool needsOnlyBytes(const Plan &P, const format::Root &Root) {
  const format::Node &Node = P.Kernel.Nodes[Root.Node];
  const format::Type &Type =
      P.Manifest.Types[P.Manifest.Variables[Root.Variable].Type];
  return Node.Links.empty() &&
         Node.Align <= std::max<uint64_t>(Type.Align, HeapAlignment);
}

/// Drops the snapshots of a manual variable if a touch has missed them, but has
/// hit something that the variable holds now.
void applyMissedTouches(const Plan &P, const format::Root &Root,
                        DeviceContext &In) {
  uint32_t Type = P.Manifest.Variables[Root.Variable].Type;
  const char *Begin = P.Image.Variables[Root.Variable].Address;
  const format::Type *Types = P.Manifest.Types.data();
  if (!Types[Type].HasPointers)
    return;
  RangeSet Missed = withTable(
      In, [&](SnapshotTable &Table) { return Table.takeMisses(Begin); });
  auto IsHit = [&](const TypedObjects &Part) { return Missed.overlaps(Part); };
  TypedObjects Whole = {
      {Begin, Begin + Types[Type].Size}, Types, &P.Image, Type, true};
  if (!Missed.empty() &&
      (IsHit(Whole) || searchContainers({Whole}, Depth::Deep, IsHit)))
    withTable(In, [&](SnapshotTable &Table) { Table.drop(Begin); });
}

} // namespace

cudaError_t rt::findSnapshot(const Plan &P, const format::Root &Root,
                             DeviceContext &In,
                             std::shared_ptr<const Snapshot> &Found) {
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  const format::VariableRecord &Record = P.Image.Variables[Root.Variable];
  const SnapshotTable::Key Wanted = {Record.Address,
                                     needsOnlyBytes(P, Root) ? nullptr : &Root};
  if (Variable.Manual)
    applyMissedTouches(P, Root, In);
  auto Find = [&](SnapshotTable &Table) { return Table.find(Wanted); };
  Found = withTable(In, Find);
  if (Found && isTracing())
    trace(P, Variable.Name, 0, "as it is on the device already");
  if (Found || (!Variable.Manual && !isSettled(Record)))
    return cudaSuccess;

  std::lock_guard Guard(tables().Taking);
  if ((Found = withTable(In, Find)))
    return cudaSuccess;
  std::vector<SnapshotTable::Handle> Earlier = withTable(
      In, [&](SnapshotTable &Table) { return Table.findAll(Record.Address); });
  auto Taken = std::make_shared<Snapshot>();
  bool Outdated = false;
  FERRY_TRY(takeSnapshot(P, Root, In, Earlier, *Taken, Outdated));
  if (!Taken->Address)
    return cudaSuccess;
  withTable(In, [&](SnapshotTable &Table) {
    if (Outdated)
      Table.drop(Record.Address);
    Table.insert(Wanted, Taken);
  });
  Found = std::move(Taken);
  return cudaSuccess;
}

void rt::dropSnapshotsOf(const Plan &P) {
  std::lock_guard Guard(tables().Lock);
  for (auto &[Context, Table] : tables().OfContext)
    for (const format::Root &Root : P.Kernel.Roots)
      if (Root.Kind == format::Route::Cached)
        Table.drop(P.Image.Variables[Root.Variable].Address);
}

void rt::dropManualSnapshots(const void *Address, size_t Size) {
  const auto *Begin = static_cast<const char *>(Address);
  std::vector<SnapshotTable *> Missed;
  std::unique_lock Guard(tables().Lock);
  for (auto &[Context, Table] : tables().OfContext)
    if (!Table.dropManual({Begin, Begin + Size}))
      Missed.push_back(&Table);
  // The loader holds its lock while a library that is unloaded waits for ours.
  Guard.unlock();
  // A snapshot has all the bytes of the variable itself.
  if (Missed.empty() || segmentOf(Address).Found)
    return;
  Guard.lock();
  for (SnapshotTable *Table : Missed)
    Table->noteMiss({Begin, Begin + Size});
}
