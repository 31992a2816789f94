//===- LaunchMemo.cpp - What a launch has read ----------------------------===//

#include "runtime/capture/LaunchMemo.h"

#include "runtime/capture/AccessPaths.h"
#include "runtime/memory/ParallelCopy.h"

using namespace ferry;
using namespace ferry::rt;
using format::HostExtent;
using format::None;
using format::TypeKind;

namespace {

constexpr size_t MaxEarlyPieces = 32, MaxFrames = 16;
/// A piece that the host changes this often in a row is no longer guarded.
constexpr unsigned MaxRewrites = 3;
constexpr size_t WordSize = sizeof(void *);

/// Whether \p Test holds for all of the indices from \p First up to \p End.
template <class Function>
bool allInParallel(size_t First, size_t End, Function Test) {
  // An index costs about as much as copying this many bytes.
  constexpr size_t Weight = 64, Few = 1024;
  std::atomic<bool> Holds{true};
  auto TestSlice = [&](size_t Offset, size_t Size) {
    bool All = true;
    for (size_t I = Offset / Weight; I < (Offset + Size) / Weight; ++I)
      All &= Test(First + I);
    if (!All)
      Holds.store(false, std::memory_order_relaxed);
  };
  if (End - First < Few)
    TestSlice(0, (End - First) * Weight);
  else
    copyInSlices((End - First) * Weight, std::ref(TestSlice));
  return Holds;
}

HostRange stackAround(const char *Pointer, const void *LiveStack) {
  HostExtent Found;
  ferry_heap_find_other(Pointer, LiveStack, &Found);
  return {Found.Begin, Found.End};
}

/// The bytes of an element that decide where \p Link leads.
format::Interval footprintOf(const CaptureGraph &Graph,
                             const format::Link &Link) {
  const auto Offset = static_cast<int64_t>(Link.Offset);
  format::Interval Bytes = {Offset, Offset + int64_t(Graph.typeOf(Link).Size)};
  for (const format::VariantCondition &Each : Link.Conditions)
    Bytes.cover(Each.Selector);
  for (const format::Dimension &Each : Link.Dimensions)
    Bytes.End += int64_t((Each.Count - 1) * Each.Stride);
  return Bytes;
}

} // namespace

void LaunchMemo::clear() {
  Graph = nullptr;
  EarlyBlocks = 0;
  Pieces.clear();
  Shadows.clear();
  Watches.clear();
  Blocks.clear();
  Frames.clear();
  Passed.clear();
  EarlyLinked.clear();
  Linked.clear();
  Returning.clear();
}

size_t LaunchMemo::capacity() const {
  return Pieces.capacity() * sizeof(Piece) + Shadows.capacity() +
         Blocks.capacity() * sizeof(HostRange);
}

void LaunchMemo::add(HostRange Bytes, char *Staged, RegionId Id) {
  Pieces.push_back({Bytes, Staged, Shadows.size(), Id});
  Shadows.insert(Shadows.end(), Staged, Staged + Bytes.size());
}

/// Sees to it that \p Bytes are known to be there before they are read again.
bool LaunchMemo::addCheck(HostRange Bytes, bool IsRoot) {
  HostExtent Found;
  if (IsRoot || !ferry_heap_find_block(Bytes.Begin, &Found))
    return IsRoot || isOnOwnStack(Bytes.Begin) || segmentOf(Bytes.Begin).Found;
  Blocks.push_back({Found.Begin, Found.End});
  // A pointer between two blocks has brought both.
  if (Bytes.End > Found.End) {
    if (!ferry_heap_find_block(Bytes.End - 1, &Found))
      return false;
    Blocks.push_back({Found.Begin, Found.End});
  }
  return true;
}

bool LaunchMemo::seal(const Placement &Layout, const void *Stack) {
  Graph = &Layout.graph();
  LiveStack = Stack;
  // What lies nearest to the kernel's arguments comes first.
  EarlyPieces = std::min(Pieces.size(), MaxEarlyPieces);
  std::partial_sort(
      Pieces.begin(), Pieces.begin() + EarlyPieces, Pieces.end(),
      [](const Piece &A, const Piece &B) { return A.Region < B.Region; });
  RangeSet Early;
  for (uint32_t I = 0; I < Pieces.size(); ++I) {
    Piece &Each = Pieces[I];
    // A short container in a batch has the region of its owner.
    const HostRegion &R = Graph->Regions[Each.Region];
    if (!addCheck(Each, R.overlaps(Each) && R.isRoot()))
      return false;
    if (I < EarlyPieces) {
      Early.add(Each);
      EarlyBlocks = Blocks.size();
    }
    WatchedPages Pages = {pagesInside(Each), {}};
    if (Graph->Returned.overlaps(Each)) {
      Returning.push_back(I);
    } else if (Each.size() >= format::MinResidentSize &&
               R.From.Is != Certainty::Stray && !isOnOwnStack(Each.Begin) &&
               ferry_heap_find_guardable(Each.Begin, &Pages.Extent) &&
               Each.End <= Pages.Extent.End) {
      Each.Watch = Watches.size();
      Watches.push_back(Pages);
    }
  }
  for (const Block &Each : Layout.blocks())
    if (Each.Direct && !addCheck(Each, Graph->Regions[Each.First].isRoot()))
      return false;

  Early.sort();
  for (RegionId Id = 0; Id < Graph->Regions.size(); ++Id) {
    const HostRegion &R = Graph->Regions[Id];
    if (R.Origin == HostExtent::Stack)
      Frames.emplace_back(R.Base, HostRange());
    if (R.Node->Links.empty() && !R.Node->HidesPointers)
      continue;
    Linked.push_back(Id);
    if (Early.overlaps(R))
      EarlyLinked.push_back(Id);
  }
  if (Frames.size() > MaxFrames)
    return false;
  for (auto &[Pointer, Extent] : Frames)
    Extent = stackAround(Pointer, LiveStack);
  const Plan &P = *Graph->ThePlan;
  for (const char *Field : Graph->Unrelocated)
    Passed.emplace_back(Field, reachOf(P.Api, readAs<const char *>(Field)));
  // The functions of a user's container may read any memory.
  return std::none_of(
      P.Kernel.Nodes.begin(), P.Kernel.Nodes.end(), [&](auto &N) {
        return std::any_of(N.Links.begin(), N.Links.end(), [&](auto &Link) {
          return Graph->typeOf(Link).Contents.How ==
                 format::ContainerLayout::Custom;
        });
      });
}

bool LaunchMemo::areBlocksAlive(size_t First, size_t End) const {
  return allInParallel(First, End, [&](size_t I) {
    HostExtent Now;
    return ferry_heap_find_block(Blocks[I].Begin, &Now) &&
           Now.Begin == Blocks[I].Begin && Now.End == Blocks[I].End;
  });
}

/// An address that was dead, or the device's, may be the host's by now.
bool LaunchMemo::arePointersAsBefore() const {
  for (const auto &[Pointer, Before] : Frames)
    if (HostRange Now = stackAround(Pointer, LiveStack);
        Now.Begin != Before.Begin || Now.End != Before.End)
      return false;
  return std::all_of(Passed.begin(), Passed.end(), [&](auto &Each) {
    const auto *Pointer = readAs<const char *>(Each.first);
    HostExtent Block;
    return !Pointer ||
           (Each.second == Reach::Unknown
                ? !ferry_heap_find_block(Pointer, &Block)
                : reachOf(Graph->ThePlan->Api, Pointer) == Each.second);
  });
}

/// If the pages may have been written, this guards them for the next time.
bool LaunchMemo::isUnwritten(WatchedPages &Pages, const Piece &In,
                             uint64_t Launch) {
  if (Pages.Of && Pages.Version == Pages.Of->Version) {
    Pages.Of->LastUse = Launch;
    Pages.Next = Pages.Version;
    Pages.Rewrites = 0;
    return true;
  }
  Pages.Next = 0;
  if (++Pages.Rewrites > MaxRewrites)
    return false;
  if (!Pages.Of || Pages.Of->Is != Mirror::Life::Live) {
    Pages.Of = obtainMirror(Pages.Extent, pathTo(*Graph, In.Region), Launch);
    Pages.Version = 0;
  }
  if (Pages.Of) {
    std::lock_guard Guard(Pages.Of->Lock);
    Pages.Next = Pages.Of->watch(Pages) ? Pages.Of->Version.load() : 0;
  }
  return false;
}

/// Adds the words of \p Bytes in which \p Now and \p Before differ.
void LaunchMemo::findChanges(uint32_t Index, HostRange Bytes, const char *Now,
                             const char *Before) {
  constexpr size_t Stretch = 512;
  for (size_t Start = 0, Size = Bytes.size(); Start < Size;) {
    const size_t Skew =
        reinterpret_cast<uintptr_t>(Bytes.Begin + Start) % WordSize;
    const size_t Stop = std::min(Size, Start - Skew + Stretch);
    if (std::memcmp(Now + Start, Before + Start, Stop - Start) == 0) {
      Start = Stop;
      continue;
    }
    for (size_t Next = Start - Skew; Start < Stop;
         Start = std::min(Next, Stop)) {
      Next += WordSize;
      const HostRange Word = {Bytes.Begin + Start,
                              Bytes.Begin + std::min(Next, Stop)};
      if (std::memcmp(Now + Start, Before + Start, Word.size()) == 0)
        continue;
      if (!Changes.empty() && Changes.back().Piece == Index &&
          Changes.back().End == Word.Begin)
        Changes.back().End = Word.End;
      else
        Changes.push_back({Word, Index});
    }
  }
}

void LaunchMemo::comparePieces(size_t First, size_t End, uint64_t Launch) {
  auto IsSame = [&](size_t I) {
    const Piece &Each = Pieces[I];
    if (constexpr size_t Ahead = 8; I + Ahead < End)
      __builtin_prefetch(Pieces[I + Ahead].Begin);
    return Each.Watch == None &&
           !std::memcmp(Each.Begin, &Shadows[Each.Shadow], Each.size());
  };
  if (allInParallel(First, End, IsSame))
    return;
  for (uint32_t I = First; I < End; ++I) {
    const Piece &Each = Pieces[I];
    auto Compare = [&](HostRange Part) {
      findChanges(I, Part, Part.Begin,
                  Shadows.data() + Each.Shadow + (Part.Begin - Each.Begin));
    };
    if (Each.Watch != None && isUnwritten(Watches[Each.Watch], Each, Launch)) {
      Compare({Each.Begin, Watches[Each.Watch].Begin});
      Compare({Watches[Each.Watch].End, Each.End});
    } else if (!IsSame(I)) {
      Compare(Each);
    }
  }
}

/// Whether the pointer at \p Field was and is one that the device has.
bool LaunchMemo::isDevicePointerSwap(const format::Link &Link,
                                     const char *Field, const Change &In) {
  const Piece &Own = Pieces[In.Piece];
  if (Graph->typeOf(Link).Kind != TypeKind::Pointer || Link.Stored ||
      Graph->targetOf(Link).MayBeCode ||
      !Own.contains({Field, Field + WordSize}))
    return false;
  // If the launch has relocated it, the two copies differ.
  const auto *Old =
      readAs<const char *>(&Shadows[Own.Shadow + (Field - Own.Begin)]);
  const auto *New = readAs<const char *>(Field);
  if (Old != readAs<const char *>(Own.Staged + (Field - Own.Begin)) ||
      (New && reachOf(Graph->ThePlan->Api, New) != Reach::Device))
    return false;
  auto Known = std::find_if(Passed.begin(), Passed.end(),
                            [&](auto &Each) { return Each.first == Field; });
  if (Known != Passed.end())
    return Known->second == Reach::Device;
  if (!Old)
    Passed.emplace_back(Field, Reach::Device);
  return !Old;
}

/// Whether the traversal may have read any of \p Bytes, which are in \p R.
bool LaunchMemo::isStructural(const HostRegion &R, HostRange Bytes,
                              const Change &In) {
  const format::Node &Node = *R.Node;
  if (Node.HidesPointers || !Node.Variants.empty() ||
      (Node.InBlock && reinterpret_cast<uintptr_t>(R.Base) % WordSize))
    return true;
  const HostRange Elements =
      Node.InBlock ? HostRange{R.Base, R.Base} : Graph->elementsOf(R);
  const format::Interval Changed = {Bytes.Begin - Elements.Begin,
                                    Bytes.End - Elements.Begin};
  for (const format::Link &Link : Node.Links) {
    format::Interval Read = footprintOf(*Graph, Link);
    const auto Period =
        static_cast<int64_t>(Link.Stride                   ? Link.Stride
                             : Elements.size() > Node.Size ? Node.Size
                                                           : 0);
    // Take the first instance that ends after the start of the change.
    if (Period) {
      const int64_t Behind = Changed.Begin - Read.End;
      const int64_t Shift =
          (Behind - (Behind % Period + Period) % Period) + Period;
      Read = {Read.Begin + Shift, Read.End + Shift};
    }
    if (Read.overlaps(Changed) &&
        (Period || Read.size() != WordSize || !MaySwap ||
         !isDevicePointerSwap(Link, Elements.Begin + Read.Begin, In)))
      return true;
  }
  return false;
}

bool LaunchMemo::changesGraph(const std::vector<RegionId> &Among,
                              size_t FirstChange) {
  if (FirstChange == Changes.size())
    return false;
  Sorted.assign(Changes.begin() + FirstChange, Changes.end());
  std::sort(Sorted.begin(), Sorted.end(),
            [](const Change &A, const Change &B) { return A.End < B.End; });
  // Two pieces may have the same bytes, so the changes may overlap.
  size_t Longest = 0;
  for (const Change &Each : Sorted)
    Longest = std::max(Longest, Each.size());
  for (RegionId Id : Among) {
    const HostRegion &R = Graph->Regions[Id];
    for (auto Next = std::partition_point(
             Sorted.begin(), Sorted.end(),
             [&](const Change &Each) { return Each.End <= R.Begin; });
         Next != Sorted.end() && Next->End < R.End + Longest; ++Next)
      if (R.overlaps(*Next) && isStructural(R, R.intersect(*Next), *Next))
        return true;
  }
  return false;
}

LaunchMemo::Verdict LaunchMemo::compare(uint64_t Launch) {
  Changes.clear();
  MaySwap = true;
  if (!areBlocksAlive(0, EarlyBlocks))
    return Verdict::Stale;
  comparePieces(0, EarlyPieces, Launch);
  if (Changes.empty() && EarlyPieces == Pieces.size() &&
      EarlyBlocks == Blocks.size() && Frames.empty() && Passed.empty())
    return Verdict::Same;
  if (changesGraph(EarlyLinked, 0))
    return Verdict::Other;
  const size_t EarlyChanges = Changes.size();
  if (!areBlocksAlive(EarlyBlocks, Blocks.size()))
    return Verdict::Stale;
  comparePieces(EarlyPieces, Pieces.size(), Launch);
  return changesGraph(Linked, EarlyChanges) || !arePointersAsBefore()
             ? Verdict::Stale
             : Verdict::Same;
}

const RangeSet &LaunchMemo::update() {
  Updated.clear();
  for (const Change &Each : Changes) {
    const Piece &In = Pieces[Each.Piece];
    const size_t At = Each.Begin - In.Begin;
    // The host may go on changing it, and the two copies must agree.
    char *Shadow = &Shadows[In.Shadow + At];
    std::memcpy(Shadow, Each.Begin, Each.size());
    std::memcpy(In.Staged + At, Shadow, Each.size());
    Updated.add({In.Staged + At, In.Staged + At + Each.size()});
  }
  for (WatchedPages &Each : Watches)
    Each.Version = Each.Next;
  if (!Updated.empty())
    Updated.sort();
  return Updated;
}

bool LaunchMemo::absorb(const KernelChanges &Kernel) {
  Changes.clear();
  MaySwap = false;
  if (Kernel.wasEdited())
    return false;
  for (uint32_t Index : Returning) {
    const Piece &In = Pieces[Index];
    forEachOverlap(
        Kernel.spans(), In, [&](const ReturnedSpan &S, HostRange Part) {
          char *Staged = In.Staged + (Part.Begin - In.Begin);
          // A second copy of these bytes is not the one that the kernel writes.
          if (!S.Before || S.Before + (Part.Begin - S.Begin) != Staged)
            return;
          const char *After = S.After + (Part.Begin - S.Begin);
          const size_t First = Changes.size();
          findChanges(Index, Part, After, Staged);
          for (size_t I = First; I < Changes.size(); ++I) {
            const size_t At = Changes[I].Begin - Part.Begin;
            std::memcpy(Staged + At, After + At, Changes[I].size());
            std::memcpy(&Shadows[In.Shadow + (Changes[I].Begin - In.Begin)],
                        After + At, Changes[I].size());
          }
        });
  }
  return !changesGraph(Linked, 0);
}
