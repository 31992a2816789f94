//===- BufferPacker.cpp - Copy, relocate and send the regions -------------===//

#include "runtime/capture/BufferPacker.h"

#include "runtime/capture/ContainerBatches.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

char *BufferPacker::deviceAddress(RegionId Id, const char *Host) const {
  const HostRegion &R = Layout->graph().Regions[Id];
  assert(R.storage() != Storage::Param && "only the kernel knows that address");
  char *Copy = R.storage() == Storage::Resident ? R.residentCopy()
                                                : Start + Layout->of(Id).Offset;
  return Copy + (Host - R.Begin);
}

char *BufferPacker::stagedAddress(RegionId Id, const char *Host) {
  const HostRegion &R = Layout->graph().Regions[Id];
  if (!R.contains(Host))
    return nullptr;
  if (R.storage() == Storage::Param)
    return R.paramCopy() + (Host - R.Begin);
  assert(Layout->of(Id).isInImage() && "the region is not staged");
  return Image.data() + Layout->of(Id).Offset + (Host - R.Begin);
}

/// Patches the pointer that leads to a region, or each pointer of the container
/// that does, in the copy of its parent.
void BufferPacker::relocatePointersTo(RegionId Id) {
  const CaptureGraph &Graph = Layout->graph();
  const PointerSite &From = Graph.Regions[Id].From;
  assert(From.Parent < Id && "the parent must have been copied");
  Graph.forEachPointer(From, [&](const char *Field) {
    const auto *Pointer = readAs<const char *>(Field);
    if (char *Staged = stagedAddress(From.Parent, Field); Staged && Pointer)
      storeAs(Staged, deviceAddress(Id, Pointer));
  });
}

void BufferPacker::packBatch(const ContainerBatch &Batch, size_t Offset) {
  const CaptureGraph &Graph = Layout->graph();
  const std::vector<uint64_t> &Fields =
      Graph.typeOf(*Batch.Link).Contents.Pointers;
  // Locals, because the compiler must assume that each copy changes members.
  const char *const Outer = Graph.Regions[Batch.Parent].Begin;
  char *const StagedOuter = stagedAddress(Batch.Parent, Outer);
  char *const Staged = Image.data() + Offset, *const OnDevice = Start + Offset;
  size_t Used = 0;
  forEachContainer(
      Graph, Batch.Parent, *Batch.Link,
      [&](const char *Container, const char *First, size_t Bytes) {
        if (!isShortContainer(Bytes))
          return cudaSuccess;
        Used = offsetInBatch(Used, First);
        std::memcpy(Staged + Used, First, Bytes);
        for (uint64_t Field : Fields)
          storeAs(StagedOuter + (Container - Outer) + Field,
                  OnDevice + Used +
                      (readAs<const char *>(Container + Field) - First));
        Used += Bytes;
        return cudaSuccess;
      });
  assert(Used == Batch.Size && "the batch has changed since the traversal");
}

void BufferPacker::pack(const Placement &For, char *Allocation) {
  assert(!Allocation == !For.allocationSize() && "the buffer does not match");
  Layout = &For;
  const CaptureGraph &Graph = For.graph();
  Start = Allocation +
          (-reinterpret_cast<uintptr_t>(Allocation) & (For.alignment() - 1));
  if (Image.size() < For.imageSize())
    Image.resize(For.imageSize());
  for (const MergedRange &Range : For.mergedRanges())
    std::copy(Range.Begin, Range.End, Image.data() + Range.Offset);

  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    bool InParam = R.storage() == Storage::Param;
    if (R.size() && (InParam || For.of(Id).How == Transfer::Staged))
      std::memcpy(stagedAddress(Id, R.Begin), R.Begin, R.size());
    // The carrier itself redirects a pointer to what is in the frame.
    if (!R.isRoot() && !InParam)
      relocatePointersTo(Id);
  }
  for (size_t I = 0; I < Graph.Batches.size(); ++I)
    packBatch(Graph.Batches[I], For.batchOffset(I));
}

cudaError_t BufferPacker::upload(DeviceContext &To, const char *Prefix,
                                 cudaStream_t Stream) {
  const CaptureGraph &Graph = placement().graph();
  const Cuda &Api = Graph.ThePlan->Api;
  std::copy_n(Prefix, Layout->prefixSize(), Image.data());
  if (Layout->imageSize())
    FERRY_TRY(To.upload(Api, Start, Image.data(), Layout->imageSize(), Stream));
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id)
    if (const HostRegion &R = Graph.Regions[Id];
        Layout->of(Id).How == Transfer::Direct)
      FERRY_TRY(To.upload(Api, deviceAddress(Id, R.Begin), R.Begin, R.size(),
                          Stream));

  if (Api.MarkReadOnly && !Graph.WritesBack)
    Api.MarkReadOnly(Start);
  return cudaSuccess;
}

cudaError_t BufferPacker::download(cudaStream_t Stream) {
  const Cuda &Api = placement().graph().ThePlan->Api;
  if (Layout->imageSize())
    FERRY_TRY(Api.MemcpyAsync(Image.data(), Start, Layout->imageSize(),
                              cudaMemcpyDeviceToHost, Stream));
  return Api.StreamSynchronize(Stream);
}

std::vector<Mapping> BufferPacker::mappings() const {
  const CaptureGraph &Graph = placement().graph();
  std::vector<Mapping> All;
  All.reserve(Layout->mergedRanges().size() + Graph.Regions.size());
  for (const MergedRange &Range : Layout->mergedRanges())
    All.push_back({Range.Begin, Range.End, Start + Range.Offset});
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    auto [Offset, How] = Layout->of(Id);
    if (How == Transfer::Staged || How == Transfer::Direct)
      All.push_back({R.Begin, R.End, Start + Offset});
  }
  std::sort(All.begin(), All.end(), [](const Mapping &A, const Mapping &B) {
    return A.Begin < B.Begin;
  });
  return All;
}
