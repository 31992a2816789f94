//===- KernelChanges.cpp - Copies before and after a kernel ---------------===//

#include "runtime/capture/KernelChanges.h"

#include "runtime/support/Statistics.h"

using namespace ferry;
using namespace ferry::rt;

cudaError_t KernelChanges::download(BufferPacker &Packer, cudaStream_t Stream) {
  const Placement &Layout = Packer.placement();
  const CaptureGraph &Graph = Layout.graph();
  Spans.clear();
  Edited = false;
  for (HostRange Each : Graph.Returned.ranges())
    Spans.push_back({Each});
  for (RegionId Id = 0; Id < Graph.Regions.size(); ++Id) {
    const HostRegion &R = Graph.Regions[Id];
    const format::Node &Node = *R.Node;
    if (R.storage() != Storage::Buffer || !(R.mayBeWritten() || Node.Escapes))
      continue;
    forEachOverlap(Spans, R, [&](ReturnedSpan &S, HostRange) {
      S.OnDevice = Packer.deviceAddress(Id, S.Begin);
      S.Before =
          Layout.of(Id).isInImage() ? Packer.inImage(S.OnDevice) : nullptr;
      S.WriteUnit = std::min(S.WriteUnit, Node.WriteUnit);
      S.HoldsAddresses |= Node.HoldsAddresses;
      S.HoldsDeviceAddresses |= Node.HoldsDeviceAddresses;
    });
  }
  for (const Block &B : Layout.blocks())
    if (B.Original)
      forEachOverlap(Spans, B, [&](ReturnedSpan &S, HostRange) {
        S.Original = S.OnDevice + (B.Original - B.Offset);
      });

  // One transfer takes all from the first staged span to the last.
  const char *First = Packer.start() + Layout.imageSize(), *Last = nullptr;
  for (const ReturnedSpan &S : Spans) {
    if (S.Before) {
      First = std::min<const char *>(First, S.OnDevice);
      Last = std::max<const char *>(Last, S.OnDevice + S.size());
    }
  }
  const Cuda &Api = Graph.ThePlan->Api;
  if (Last) {
    Downloaded.resize(Last - First);
    BytesToHost += Downloaded.size();
    FERRY_TRY(Api.MemcpyAsync(Downloaded.data(), First, Last - First,
                              cudaMemcpyDeviceToHost, Stream));
  }
  for (ReturnedSpan &S : Spans)
    if (S.Before)
      S.After = Downloaded.data() + (S.OnDevice - First);
  return Api.StreamSynchronize(Stream);
}

/// Calls \p Visit with each staged span that \p Bytes overlap, with the offset
/// of the overlap in the span, and with its size.
template <class Visitor>
void KernelChanges::forEachStaged(HostRange Bytes, Visitor Visit) const {
  forEachOverlap(Spans, Bytes, [&](const ReturnedSpan &S, HostRange Part) {
    if (S.Before)
      Visit(S, size_t(Part.Begin - S.Begin), Part.size());
  });
}

const ReturnedSpan *KernelChanges::findSpan(HostRange Bytes) const {
  const ReturnedSpan *Found = nullptr;
  forEachStaged(Bytes,
                [&](const ReturnedSpan &S, size_t, size_t) { Found = &S; });
  return Found;
}

bool KernelChanges::hasChanged(HostRange Bytes) const {
  bool Changed = false;
  forEachStaged(Bytes, [&](const ReturnedSpan &S, size_t At, size_t Size) {
    Changed = Changed || std::memcmp(S.Before + At, S.After + At, Size) != 0;
  });
  return Changed;
}

void KernelChanges::read(HostRange Bytes, char *ReturnedSpan::*Version,
                         char *To) const {
  const char *Next = Bytes.Begin;
  forEachStaged(Bytes, [&](const ReturnedSpan &S, size_t At, size_t Size) {
    To = std::copy(Next, S.Begin + At, To);
    To = std::copy_n(S.*Version + At, Size, To);
    Next = S.Begin + At + Size;
  });
  std::copy(Next, Bytes.End, To);
}

void KernelChanges::readBefore(HostRange Bytes, char *To) const {
  read(Bytes, &ReturnedSpan::Before, To);
}

void KernelChanges::readAfter(HostRange Bytes, char *To) const {
  read(Bytes, &ReturnedSpan::After, To);
}

void KernelChanges::keepWhole(HostRange Bytes) {
  Edited = true;
  forEachStaged(Bytes, [](const ReturnedSpan &S, size_t At, size_t Size) {
    std::transform(S.After + At, S.After + At + Size, S.Before + At,
                   [](char Byte) { return static_cast<char>(~Byte); });
  });
}

void KernelChanges::discard(HostRange Bytes) {
  Edited |= hasChanged(Bytes);
  forEachStaged(Bytes, [](const ReturnedSpan &S, size_t At, size_t Size) {
    std::memcpy(S.After + At, S.Before + At, Size);
  });
}

void KernelChanges::replacePointer(const char *Field, const char *Value) {
  HostRange Bytes = {Field, Field + sizeof Value};
  forEachStaged(Bytes, [&](const ReturnedSpan &S, size_t At, size_t Size) {
    std::memcpy(S.After + At,
                reinterpret_cast<const char *>(&Value) + (S.Begin + At - Field),
                Size);
  });
  keepWhole(Bytes);
}
