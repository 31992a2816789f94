//===- BufferPacker.cpp - Copy, relocate and send the regions -------------===//

#include "runtime/capture/BufferPacker.h"

#include "runtime/capture/ContainerBatches.h"
#include "runtime/memory/ParallelCopy.h"

#include <algorithm>
#include <atomic>

using namespace ferry;
using namespace ferry::rt;

char *BufferPacker::deviceAddress(RegionId Id, const char *Host) const {
  const HostRegion &R = Layout->graph().Regions[Id];
  assert(R.storage() != Storage::Param && "only the kernel knows that address");
  char *Copy = R.storage() == Storage::Resident ? R.residentCopy()
                                                : Start + Layout->of(Id).Offset;
  return Copy + (Host - R.Begin);
}

/// Where the first byte of a region is in the image or in a parameter.
char *BufferPacker::stagedBegin(RegionId Id) {
  const HostRegion &R = Layout->graph().Regions[Id];
  if (R.storage() == Storage::Param)
    return R.paramCopy();
  assert(Layout->of(Id).isInImage() && "the region is not staged");
  return Image + Layout->of(Id).Offset;
}

/// Sets as much of the pointer at \p Field as the copy of \p In has.
void BufferPacker::storePointer(RegionId In, const char *Field,
                                const char *Value) {
  const HostRegion &R = Layout->graph().Regions[In];
  HostRange Part = R.intersect({Field, Field + sizeof Value});
  if (Part.size() == sizeof Value)
    storeAs(stagedBegin(In) + (Field - R.Begin), Value);
  else if (!Part.empty())
    std::memcpy(stagedBegin(In) + (Part.Begin - R.Begin),
                reinterpret_cast<const char *>(&Value) + (Part.Begin - Field),
                Part.size());
}

/// Patches the pointer that leads to a region, or each pointer of the container
/// that does, in the copy of its parent.
/// \returns whether one of them was a guess, which \p MayGuess can forbid. A
/// guess points outside the region, from what may be no container at all.
bool BufferPacker::relocatePointersTo(RegionId Id, const PointerSite &From,
                                      bool MayGuess) {
  const CaptureGraph &Graph = Layout->graph();
  const HostRegion &R = Graph.Regions[Id];
  if (Graph.Regions[From.Parent].storage() == Storage::Resident)
    return false;
  // The carrier itself redirects a pointer to what is in the frame.
  if (R.storage() == Storage::Param) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto *Marker = reinterpret_cast<const char *>(format::TargetInFrame);
    if (!From.Link->HostLocal)
      storePointer(From.Parent, From.Address, Marker);
    return false;
  }
  bool Guessed = false;
  Graph.forEachPointer(From, [&](const char *Field) {
    const auto *Pointer = readAs<const char *>(Field);
    if (!Pointer)
      return;
    const bool IsGuess = From.Is != Certainty::Certain && Pointer != R.Base &&
                         (Pointer < R.Begin || Pointer > R.End);
    Guessed |= IsGuess;
    if (MayGuess || !IsGuess)
      storePointer(From.Parent, Field, deviceAddress(Id, Pointer));
  });
  return Guessed;
}

void BufferPacker::relocate() {
  const CaptureGraph &Graph = Layout->graph();
  assert(Graph.Batches.empty() && "a batch is relocated as it is copied");
  Graph.forEachEdge([&](const PointerSite &From, RegionId Id) {
    relocatePointersTo(Id, From, /*MayGuess=*/true);
  });
}

void BufferPacker::packBatch(const ContainerBatch &Batch, size_t Offset,
                             const CopyVisitor &Copied) {
  const CaptureGraph &Graph = Layout->graph();
  const std::vector<uint64_t> &Fields =
      Graph.typeOf(*Batch.Link).Contents.Pointers;
  // Locals, because the compiler must assume that each copy changes members.
  const char *const Outer = Graph.Regions[Batch.Parent].Begin;
  char *const StagedOuter = stagedBegin(Batch.Parent);
  char *const Staged = Image + Offset, *const OnDevice = Start + Offset;
  size_t Used = 0;
  forEachContainer(
      Graph, Batch.Parent, *Batch.Link,
      [&](const char *Container, const char *First, size_t Bytes) {
        if (!isShortContainer(Bytes))
          return cudaSuccess;
        Used = offsetInBatch(Used, First);
        std::memcpy(Staged + Used, First, Bytes);
        if (Copied)
          Copied({First, First + Bytes}, Staged + Used, Batch.Parent);
        for (uint64_t Field : Fields)
          storeAs(StagedOuter + (Container - Outer) + Field,
                  OnDevice + Used +
                      (readAs<const char *>(Container + Field) - First));
        Used += Bytes;
        return cudaSuccess;
      });
  assert(Used == Batch.Size && "the batch has changed since the traversal");
}

template <class Element, class Visitor>
static void forEachIndex(const std::vector<Element> &All, bool InParallel,
                         Visitor Visit) {
  auto VisitSlice = [&](size_t Offset, size_t Size) {
    for (size_t I = Offset / sizeof(Element);
         I < (Offset + Size) / sizeof(Element); ++I)
      Visit(I);
  };
  if (InParallel)
    copyInSlices(All.size() * sizeof(Element), VisitSlice);
  else
    VisitSlice(0, All.size() * sizeof(Element));
}

/// Whether the region has a copy of its own in the image or in a parameter.
static bool isCopiedAlone(const Placement &Layout, RegionId Id) {
  const HostRegion &R = Layout.graph().Regions[Id];
  return !R.empty() && (R.storage() == Storage::Param
                            ? !R.isView()
                            : Layout.of(Id).How == Transfer::Staged);
}

void BufferPacker::visitCopies(const CopyVisitor &Copied) {
  const CaptureGraph &Graph = Layout->graph();
  for (const Block &Each : Layout->blocks())
    if (!Each.Direct && !Each.empty())
      Copied(Each, Image + Each.Offset, Each.First);
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (isCopiedAlone(*Layout, Id))
      Copied(Graph.Regions[Id], stagedBegin(Id), Id);
}

/// As relocatePointersTo(), for all regions.
bool BufferPacker::relocateAll(bool InParallel, bool MayGuess) {
  const CaptureGraph &Graph = Layout->graph();
  std::atomic<bool> Guessed = false;
  auto Relocate = [&](RegionId Id, const PointerSite &From) {
    if (relocatePointersTo(Id, From, MayGuess) &&
        !Guessed.load(std::memory_order_relaxed))
      Guessed = true;
  };
  forEachIndex(Graph.Regions, InParallel, [&](RegionId Id) {
    if (const HostRegion &R = Graph.Regions[Id]; !R.isRoot() && !R.isView())
      Relocate(Id, R.From);
  });
  forEachIndex(Graph.Aliases, InParallel, [&](size_t I) {
    Relocate(Graph.Aliases[I].Target, Graph.Aliases[I].Site);
  });
  return Guessed;
}

void BufferPacker::pack(const Placement &For, char *Allocation,
                        const CopyVisitor &Copied) {
  assert(!Allocation == !For.allocationSize() && "the buffer does not match");
  Layout = &For;
  const CaptureGraph &Graph = For.graph();
  Start = Allocation +
          (-reinterpret_cast<uintptr_t>(Allocation) & (For.alignment() - 1));
  std::vector<char> &Memory =
      For.imageSize() <= Staging::SmallUpload ? SmallImage : LargeImage;
  if (Memory.size() < For.imageSize()) {
    Memory.clear();
    Memory.resize(For.imageSize());
  }
  Image = Memory.data();
  for (const Block &Each : For.blocks())
    if (!Each.Direct)
      std::copy(Each.Begin, Each.End, Image + Each.Offset);

  // With few heap nodes, the threads would take longer to wake than to work.
  const bool InParallel = Graph.AloneSize > (1 << 20);
  forEachIndex(Graph.Regions, InParallel, [&](RegionId Id) {
    const HostRegion &R = Graph.Regions[Id];
    if (constexpr RegionId Ahead = 16; Id + Ahead < Graph.Regions.size())
      __builtin_prefetch(Graph.Regions[Id + Ahead].Begin);
    if (isCopiedAlone(For, Id))
      std::memcpy(stagedBegin(Id), R.Begin, R.size());
  });
  if (Copied)
    visitCopies(Copied);
  // A stale pointer can make any words look like a container, also pointers
  // that the kernel follows. So what is known replaces each guess.
  if (relocateAll(InParallel, /*MayGuess=*/true))
    relocateAll(InParallel, /*MayGuess=*/false);
  for (const auto &[Site, Index] : Graph.CodeSites)
    storePointer(Site.Parent, Site.Address, (*Graph.DeviceCode)[Index]);
  for (size_t I = 0; I < Graph.PlainCopies.size(); ++I) {
    const PlainCopy &Plain = Graph.PlainCopies[I];
    const size_t Offset = For.plainCopyOffset(I);
    std::copy(Plain.Begin, Plain.End, Image + Offset);
    if (Copied)
      Copied(Plain, Image + Offset,
             Plain.Pointers.empty() ? 0 : Plain.Pointers.front().Parent);
    for (const PointerSite &Site : Plain.Pointers)
      storePointer(Site.Parent, Site.Address,
                   Start + Offset +
                       (readAs<const char *>(Site.Address) - Plain.Begin));
  }
  for (const PointerSite &Site : Graph.Numbers)
    Graph.forEachPointer(Site, [&](const char *Field) {
      storePointer(Site.Parent, Field, readAs<const char *>(Field));
    });
  for (size_t I = 0; I < Graph.Batches.size(); ++I)
    packBatch(Graph.Batches[I], For.batchOffset(I), Copied);
}

cudaError_t BufferPacker::upload(DeviceContext &To, const char *Prefix,
                                 cudaStream_t Stream, bool KeepsImage) {
  const Cuda &Api = placement().graph().ThePlan->Api;
  std::copy_n(Prefix, Layout->prefixSize(), Image);
  if (const size_t Size = Layout->imageSize())
    FERRY_TRY(KeepsImage
                  ? To.staging().uploadNow(Api, Start, Image, Size, Stream)
                  : To.staging().upload(Api, Start, Image, Size, Stream));
  return uploadDirectBlocks(To, Stream);
}

cudaError_t BufferPacker::uploadDirectBlocks(DeviceContext &To,
                                             cudaStream_t Stream) {
  const Cuda &Api = placement().graph().ThePlan->Api;
  for (const Block &Each : Layout->blocks()) {
    if (Each.Direct)
      FERRY_TRY(To.staging().upload(Api, Start + Each.Offset, Each.Begin,
                                    Each.size(), Stream));
    if (Each.Original)
      FERRY_TRY(Api.MemcpyAsync(Start + Each.Original, Start + Each.Offset,
                                Each.size(), cudaMemcpyDeviceToDevice, Stream));
  }
  return cudaSuccess;
}

cudaError_t BufferPacker::keepUntilSent(DeviceContext &To,
                                        cudaStream_t Stream) {
  size_t Size = placement().imageSize();
  if (!Size || Size > Staging::SmallUpload)
    return cudaSuccess;
  return To.staging().keepUntilSent(Layout->graph().ThePlan->Api, SmallImage,
                                    Stream);
}

std::vector<Mapping> BufferPacker::mappings() const {
  const CaptureGraph &Graph = placement().graph();
  std::vector<Mapping> All;
  for (const Block &Each : Layout->blocks())
    All.push_back({Each, Start + Each.Offset, Graph.ownerOf(Each.First)});
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (auto [Offset, How] = Layout->of(Id); How == Transfer::Staged)
      All.push_back({Graph.Regions[Id], Start + Offset, Graph.ownerOf(Id)});
  std::sort(All.begin(), All.end(), [](const Mapping &A, const Mapping &B) {
    return A.Begin < B.Begin;
  });
  return All;
}

std::vector<Relocation> BufferPacker::relocations() const {
  const CaptureGraph &Graph = placement().graph();
  std::vector<Relocation> All;
  Graph.forEachEdge([&](const PointerSite &From, RegionId Id) {
    if (!Layout->of(From.Parent).isInImage())
      return;
    Graph.forEachPointer(From, [&](const char *Field) {
      if (const auto *Pointer = readAs<const char *>(Field))
        All.push_back({Field, Pointer, deviceAddress(Id, Pointer)});
    });
  });
  return All;
}
