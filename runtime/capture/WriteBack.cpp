//===- WriteBack.cpp - Give the host what a kernel wrote ------------------===//
//
// The packed image comes back whole. Its pointers are made the host's again,
// and it is checked; only then is anything of the host's changed.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/CaptureGraph.h"

#include "runtime/capture/LaunchReport.h"

#include <algorithm>

using namespace ferry;
using namespace ferry::rt;
using format::Interval;

static const char *const AskForWriteBack =
    "declare it [[ferry::writeback]], or keep it in device memory";

cudaError_t Cargo::checkWrites() {
  // The host bytes that are marked to come back, for the aliases of them.
  std::vector<std::pair<const char *, const char *>> Marked;
  auto IsMarked = [&](const char *Begin, const char *End) {
    if (Marked.empty()) {
      Marked.emplace_back(nullptr, nullptr);
      for (const HostRegion &P : Regions) {
        auto [First, Last] = elementsOf(P);
        if (P.WriteBack)
          Marked.emplace_back(First, Last);
        for (Interval Member : P.Node->WriteBack)
          for (const char *At = First; At < Last; At += P.Node->Size)
            Marked.emplace_back(At + Member.Begin, At + Member.End);
      }
      std::sort(Marked.begin(), Marked.end());
      for (size_t I = 1; I < Marked.size(); ++I)
        Marked[I].second = std::max(Marked[I].second, Marked[I - 1].second);
    }
    auto After = std::upper_bound(
        Marked.begin(), Marked.end(), Begin,
        [](const char *At, const auto &Run) { return At < Run.first; });
    return End <= After[-1].second;
  };

  for (uint32_t I = 0; I < Regions.size(); ++I) {
    HostRegion &P = Regions[I];
    Interval Written = P.Node->Written;
    if (Written.empty() || (P.Begin == P.End && P.Where != Place::Resident))
      continue;
    auto [First, Last] = elementsOf(P);
    P.WriteBack = P.WriteBack || IsMarked(First + Written.Begin,
                                          Last - P.Node->Size + Written.End);
    bool InPart =
        std::any_of(P.Node->WriteBack.begin(), P.Node->WriteBack.end(),
                    [&](Interval M) { return M.overlaps(Written); });
    if ((!P.WriteBack && !InPart) || P.Where != Place::Packed)
      return refuse(*ThePlan,
                    "it may write host data through '" + nameOf(I) +
                        "', but has only a copy of it",
                    AskForWriteBack);
    WritesBack = true;
  }
  return cudaSuccess;
}

/// \p Target is the piece that the pointer was moved to, if it was moved.
cudaError_t Cargo::restorePointers(const PointerSite &From,
                                   const HostRegion *Target,
                                   const std::vector<Mapping> &ByCopy) {
  const HostRegion &Parent = Regions[From.Parent];
  if (Parent.Where != Place::Packed)
    return cudaSuccess;
  bool Changed = false;
  auto Restore = [&](const char *Holder) {
    char *Slot = imageOf(Parent, Holder);
    if (!Slot)
      return;
    const auto *Own = readAs<const char *>(Holder);
    const auto *Now = readAs<const char *>(Slot);
    auto After = std::upper_bound(
        ByCopy.begin(), ByCopy.end(), Now,
        [](const char *At, const Mapping &M) { return At < M.Copy; });
    if (Target && Own && Now == copyOf(*Target, Own))
      Now = Own;
    else if (After != ByCopy.begin() &&
             Now - After[-1].Copy <= After[-1].End - After[-1].Begin)
      Now = After[-1].Begin + (Now - After[-1].Copy);
    Changed |= Now != Own;
    std::memcpy(Slot, &Now, sizeof Now);
  };
  const format::Type &Type = Types[From.Via->Type];
  if (Type.Kind != format::TypeKind::Container) {
    Restore(From.Holder);
    return cudaSuccess;
  }

  for (uint64_t Offset : Type.Contents.Pointers)
    Restore(From.Holder + Offset);
  // A view may be pointed elsewhere, but an owner must keep what it has.
  if (!Type.Contents.Owns &&
      Type.Contents.How != format::ContainerLayout::Custom)
    return cudaSuccess;
  const char *Result = imageOf(Parent, From.Holder), *First = nullptr;
  if (Result && imageOf(Parent, From.Holder + Type.Size - 1))
    Changed |= countElements(From.Via->Type, Result, First) !=
               countElements(From.Via->Type, From.Holder, First);
  if (!Changed)
    return cudaSuccess;
  return refuse(*ThePlan,
                "it resized or replaced the container '" + nameOf(From) +
                    "', so nothing was written back",
                "give it its size on the host, and write only its elements");
}

cudaError_t Cargo::copyBack(uint32_t Number, bool Commit) {
  const HostRegion &P = Regions[Number];
  const format::Node &Node = *P.Node;
  if (Node.Written.empty() || P.Where != Place::Packed ||
      (P.WriteBack && !Commit))
    return cudaSuccess;
  auto Copy = [&](const char *Begin, const char *End) {
    Begin = std::max(Begin, P.Begin);
    End = std::min(End, P.End);
    if (Begin < End)
      std::memcpy(const_cast<char *>(Begin), imageOf(P, Begin), End - Begin);
  };
  auto [First, Last] = elementsOf(P);
  if (P.WriteBack && Node.AccessedOutOfObject &&
      Node.Written.size() == Node.Size) {
    Copy(P.Begin, P.End);
    return cudaSuccess;
  }

  for (const char *At = First; At < Last;
       At += std::max<size_t>(Node.Size, 1)) {
    if (P.WriteBack) {
      Copy(At + Node.Written.Begin, At + Node.Written.End);
      continue;
    }
    // Only some members come back. The others must be as they were.
    int64_t Next = Node.Written.Begin;
    auto IsIntactUpTo = [&](int64_t End) {
      End = std::min(End, Node.Written.End);
      return Next >= End ||
             !std::memcmp(At + Next, imageOf(P, At + Next), End - Next);
    };
    bool Intact = true;
    for (Interval Member : Node.WriteBack) {
      if (Commit)
        Copy(At + std::max(Member.Begin, Node.Written.Begin),
             At + std::min(Member.End, Node.Written.End));
      else
        Intact &= IsIntactUpTo(Member.Begin);
      Next = std::max(Next, Member.End);
    }
    if (!Commit && !(Intact && IsIntactUpTo(Node.Written.End)))
      return refuse(
          *ThePlan,
          "it wrote a member of '" + nameOf(Number) +
              "' that does not come back, so nothing was written back",
          AskForWriteBack);
  }
  return cudaSuccess;
}

cudaError_t Cargo::writeBack(cudaStream_t Stream) {
  const Cuda &Api = ThePlan->Api;
  if (ImageSize)
    FERRY_TRY(Api.MemcpyAsync(Image.data(), Start, ImageSize,
                              cudaMemcpyDeviceToHost, Stream));
  FERRY_TRY(Api.StreamSynchronize(Stream));

  std::vector<Mapping> ByCopy = mappings();
  for (const std::vector<Mapping> *Resident : Residents)
    ByCopy.insert(ByCopy.end(), Resident->begin(), Resident->end());
  std::sort(ByCopy.begin(), ByCopy.end(),
            [](const Mapping &A, const Mapping &B) { return A.Copy < B.Copy; });
  for (const HostRegion &P : Regions)
    if (P.Via)
      FERRY_TRY(restorePointers({P.Via, P.Holder, P.Parent}, &P, ByCopy));
  for (const PointerSite &Pointer : Passed)
    FERRY_TRY(restorePointers(Pointer, nullptr, ByCopy));
  for (uint32_t I = 0; I < Regions.size(); ++I)
    FERRY_TRY(copyBack(I, /*Commit=*/false));

  for (const HostRegion &P : Regions)
    if (P.Where == Place::Direct && !P.Node->Written.empty())
      FERRY_TRY(Api.MemcpyAsync(const_cast<char *>(P.Begin), Start + P.Offset,
                                P.End - P.Begin, cudaMemcpyDeviceToHost,
                                Stream));
  FERRY_TRY(Api.StreamSynchronize(Stream));
  for (uint32_t I = 0; I < Regions.size(); ++I)
    FERRY_TRY(copyBack(I, /*Commit=*/true));
  return cudaSuccess;
}
