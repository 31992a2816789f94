//===- Snapshots.cpp - Data that goes to a device once --------------------===//

#include "runtime/capture/Snapshots.h"

#include "runtime/capture/BufferPacker.h"
#include "runtime/capture/GraphWalker.h"
#include "runtime/capture/LaunchReport.h"

#include <algorithm>
#include <link.h>
#include <map>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// The variable and the context. If the kernel follows pointers in the
/// variable, the snapshot is that kernel's alone, and its root is part of the
/// key.
using Key = std::tuple<const char *, DeviceContext *, const format::Root *>;

struct Cache {
  std::mutex Lock;
  std::map<Key, std::shared_ptr<const Snapshot>> Entries;
};

Cache &cache() {
  static Cache &Only = *new Cache;
  return Only;
}

struct Segment {
  const void *Address;
  uintptr_t Library = 0;
  bool InProgram = false, Writable = true;
};

Segment segmentOf(const void *Address) {
  Segment Found = {Address};
  dl_iterate_phdr(
      [](dl_phdr_info *Library, size_t, void *Data) {
        auto &S = *static_cast<Segment *>(Data);
        uintptr_t Offset =
            reinterpret_cast<uintptr_t>(S.Address) - Library->dlpi_addr;
        for (int I = 0; I < Library->dlpi_phnum; ++I) {
          const ElfW(Phdr) &Header = Library->dlpi_phdr[I];
          if (Header.p_type == PT_LOAD &&
              Offset - Header.p_vaddr < Header.p_memsz)
            S = {S.Address, Library->dlpi_addr, !*Library->dlpi_name,
                 (Header.p_flags & PF_W) != 0};
        }
        return 0;
      },
      &Found);
  return Found;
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

cudaError_t takeSnapshot(const Plan &P, const format::Root &Root,
                         DeviceContext &In, Snapshot &Taken) {
  assert(Root.Kind == format::Route::Cached && "the root has no snapshot");
  GraphWalker Walker;
  Walker.reset(P, /*Frame=*/nullptr);
  RegionId Variable = Walker.addVariable(Root);
  // Later launches look pointers up in the mappings, which batches are not in.
  FERRY_TRY(Walker.walk(GraphWalker::Batching::Off));
  if (Walker.graph().WritesBack)
    return refuse(P,
                  "it may write a part of '" +
                      P.Manifest.Variables[Root.Variable].Name +
                      "', which is [[ferry::manual]]",
                  "drop that attribute or [[ferry::writeback]]");

  Placement Layout;
  Layout.place(Walker.graph(), /*Prefix=*/0);

  RelaxedCapture Relaxed(P.Api);
  cudaStream_t Stream = nullptr;
  FERRY_TRY(In.ownStream(P.Api, Stream));
  FERRY_TRY(
      In.allocatePersistent(P.Api, Layout.allocationSize(), Taken.Buffer));
  BufferPacker Packer;
  Packer.pack(Layout, Taken.Buffer->address());
  // Once it is there, any stream can read it.
  cudaError_t Error = Packer.upload(In, nullptr, Stream);
  FERRY_TRY(P.Api.StreamSynchronize(Stream));
  FERRY_TRY(Error);
  reportCopies(Walker.graph());
  Taken.Address = Packer.deviceAddress(Variable);
  Taken.Mappings = Packer.mappings();
  return cudaSuccess;
}

} // namespace

cudaError_t rt::findSnapshot(const Plan &P, const format::Root &Root,
                             DeviceContext &In,
                             std::shared_ptr<const Snapshot> &Found) {
  const format::Variable &Variable = P.Manifest.Variables[Root.Variable];
  const format::VariableRecord &Record = P.Image.Variables[Root.Variable];
  Key Wanted = {Record.Address, &In,
                P.Kernel.Nodes[Root.Node].Links.empty() ? nullptr : &Root};
  {
    std::lock_guard Guard(cache().Lock);
    auto Known = cache().Entries.find(Wanted);
    Found = Known == cache().Entries.end() ? nullptr : Known->second;
  }
  if (Found && isTracing())
    trace(P, Variable.Name, 0, "as it is on the device already");
  if (Found || (!Variable.Manual && !isSettled(Record)))
    return cudaSuccess;

  auto Taken = std::make_shared<Snapshot>();
  Taken->Manual = Variable.Manual;
  FERRY_TRY(takeSnapshot(P, Root, In, *Taken));
  std::lock_guard Guard(cache().Lock);
  Found = cache().Entries.try_emplace(Wanted, std::move(Taken)).first->second;
  return cudaSuccess;
}

static void drop(const void *Address, size_t Size, bool OnlyManual) {
  const auto *Begin = static_cast<const char *>(Address);
  std::lock_guard Guard(cache().Lock);
  auto &Entries = cache().Entries;
  for (auto Entry = Entries.begin(); Entry != Entries.end();) {
    const Snapshot &S = *Entry->second;
    bool Hit = (S.Manual || !OnlyManual) &&
               std::any_of(S.Mappings.begin(), S.Mappings.end(),
                           [&](const Mapping &M) {
                             return M.Begin < Begin + Size && Begin < M.End;
                           });
    Entry = Hit ? Entries.erase(Entry) : std::next(Entry);
  }
}

void rt::dropSnapshotsOf(const Plan &P) {
  for (const format::Root &Root : P.Kernel.Roots)
    if (Root.Kind == format::Route::Cached)
      drop(P.Image.Variables[Root.Variable].Address, 1, /*OnlyManual=*/false);
}

void rt::dropManualSnapshots(const void *Address, size_t Size) {
  drop(Address, Size, /*OnlyManual=*/true);
}
