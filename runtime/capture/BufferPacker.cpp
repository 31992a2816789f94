//===- BufferPacker.cpp - Lay a cargo out in a buffer, and send it --------===//

#include "runtime/capture/CaptureGraph.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;

/// Makes room for \p Bytes at the end, aligned as \p Begin is.
size_t Cargo::reserve(size_t &Size, const char *Begin, size_t Bytes,
                      size_t Align) {
  Align = std::max(Align, HeapAlignment);
  size_t Residue = reinterpret_cast<uintptr_t>(Begin) & (Align - 1);
  if (Bytes >= SmallestTable)
    Align = std::max(Align, TableAlignment);
  Alignment = std::max(Alignment, Align);
  size_t Offset = Size + ((Residue - Size) & (Align - 1));
  Size = Offset + Bytes;
  return Offset;
}

/// Gives the pieces that overlap or touch one block together.
void Cargo::merge(size_t &Size) {
  std::vector<std::pair<const char *, uint32_t>> Order;
  for (uint32_t I = 0; I < Regions.size(); ++I)
    if (Regions[I].Where == Place::Packed)
      Order.emplace_back(Regions[I].Begin, I);
  if (!std::is_sorted(Order.begin(), Order.end()))
    std::sort(Order.begin(), Order.end());

  for (size_t First = 0, Next = 0; First < Order.size(); First = Next) {
    Block Run = {Order[First].first, Order[First].first, 0};
    size_t Align = 1;
    for (; Next < Order.size() && Order[Next].first <= Run.End; ++Next) {
      const HostRegion &P = Regions[Order[Next].second];
      Run.End = std::max(Run.End, P.End);
      Align = std::max<size_t>(Align, P.Node->Align);
    }
    if (Next - First == 1)
      continue;
    Run.Offset = reserve(Size, Run.Begin, Run.End - Run.Begin, Align);
    Blocks.push_back(Run);
    for (size_t I = First; I < Next; ++I) {
      HostRegion &P = Regions[Order[I].second];
      P.Shares = true;
      P.Offset = Run.Offset + (P.Begin - Run.Begin);
    }
  }
}

size_t Cargo::layOut(size_t Prefix) {
  size_t Size = PrefixSize = Prefix;
  Alignment = DeviceAlignment;
  if (MustMerge)
    merge(Size);

  bool Any = Size || !Blocks.empty(), AnyDirect = false;
  for (HostRegion &P : Regions) {
    if (P.Where != Place::Packed || P.Shares)
      continue;
    Any = true;
    size_t Bytes = P.End - P.Begin;
    const format::Node &Node = *P.Node;
    if (Bytes > DeviceContext::SmallUpload && Node.Links.empty() &&
        (Node.Written.empty() ||
         (P.WriteBack && Node.Written.size() == Node.Size))) {
      P.Where = Place::Direct;
      AnyDirect = true;
    } else {
      P.Offset = reserve(Size, P.Begin, Bytes, Node.Align);
    }
  }
  for (Batch &B : Batches) {
    B.Offset = reserve(Size, nullptr, 0, HeapAlignment);
    Size += B.Size;
  }
  ImageSize = Size;
  if (AnyDirect)
    for (HostRegion &P : Regions)
      if (P.Where == Place::Direct)
        P.Offset = reserve(Size, P.Begin, P.End - P.Begin, P.Node->Align);
  if (!Any)
    return 0;
  // The back end may widen the last load to a whole vector.
  return (Size / HeapAlignment + 1) * HeapAlignment + Alignment -
         DeviceAlignment;
}

char *Cargo::imageOf(const HostRegion &P, const char *Host) {
  if (Host < P.Begin || Host >= P.End)
    return nullptr;
  uintptr_t Offset = P.Offset + (Host - P.Begin);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return P.Where == Place::InParam ? reinterpret_cast<char *>(Offset)
                                   : Image.data() + Offset;
}

void Cargo::pack(char *Buffer) {
  Start = Buffer + (-reinterpret_cast<uintptr_t>(Buffer) & (Alignment - 1));
  if (Image.size() < ImageSize)
    Image.resize(ImageSize);
  for (const Block &B : Blocks)
    std::copy(B.Begin, B.End, Image.data() + B.Offset);

  // A piece comes after the one that points to it.
  for (const HostRegion &P : Regions) {
    if (P.Begin != P.End && !P.Shares &&
        (P.Where == Place::Packed || P.Where == Place::InParam))
      std::memcpy(imageOf(P, P.Begin), P.Begin, P.End - P.Begin);
    if (!P.Via || P.Where == Place::InParam)
      continue;

    const HostRegion &Parent = Regions[P.Parent];
    auto Move = [&](const char *Holder) {
      const auto *Pointer = readAs<const char *>(Holder);
      if (char *Slot = imageOf(Parent, Holder); Slot && Pointer) {
        char *Moved = copyOf(P, Pointer);
        std::memcpy(Slot, &Moved, sizeof Moved);
      }
    };
    const format::Type &Type = Types[P.Via->Type];
    if (Type.Kind != format::TypeKind::Container)
      Move(P.Holder);
    for (uint64_t Offset : Type.Contents.Pointers)
      Move(P.Holder + Offset);
  }
  for (const Batch &B : Batches)
    packBatch(B);
}

cudaError_t Cargo::send(DeviceContext &To, const char *Prefix,
                        cudaStream_t Stream) {
  const Cuda &Api = ThePlan->Api;
  std::copy_n(Prefix, PrefixSize, Image.data());
  if (ImageSize)
    FERRY_TRY(To.upload(Api, Start, Image.data(), ImageSize, Stream));
  for (const HostRegion &P : Regions)
    if (P.Where == Place::Direct)
      FERRY_TRY(
          To.upload(Api, Start + P.Offset, P.Begin, P.End - P.Begin, Stream));

  if (Api.MarkReadOnly && !WritesBack)
    Api.MarkReadOnly(Start);
  return cudaSuccess;
}

std::vector<Mapping> Cargo::mappings() const {
  std::vector<Mapping> All;
  All.reserve(Blocks.size() + Regions.size());
  for (const Block &B : Blocks)
    All.push_back({B.Begin, B.End, Start + B.Offset});
  for (const HostRegion &P : Regions)
    if (P.Where <= Place::Direct && !P.Shares)
      All.push_back({P.Begin, P.End, Start + P.Offset});
  std::sort(All.begin(), All.end(), [](const Mapping &A, const Mapping &B) {
    return A.Begin < B.Begin;
  });
  return All;
}
