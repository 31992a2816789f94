//===- Statics.cpp - Static and thread-local variables --------------------===//

#include "runtime/heap/Statics.h"
#include "runtime/format/GuardedPages.h"
#include "runtime/heap/ObjectFile.h"
#include "runtime/heap/RangeMap.h"

#include <algorithm>
#include <new>

using namespace ferry::heap;

namespace {

struct LoadedObject : Range {
  dl_phdr_info Info;
  /// They are read when the first pointer leads into the object.
  std::optional<std::vector<DataPiece>> Pieces;
};

struct ObjectList {
  /// The loader's counts of loads and unloads when the list was made.
  unsigned long long Loads = 0, Unloads = 0;
  /// They are in the order of their addresses.
  std::vector<LoadedObject> Objects;
};

/// Its entry also has the byte at its end, which is padding.
struct PaddedVariable {
  bool IsLoaded;

  bool operator==(PaddedVariable Other) const {
    return IsLoaded == Other.IsLoaded;
  }
};

} // namespace

/// It is also held around each dl_iterate_phdr, because a child of fork would
/// find the loader's lock taken.
static Lock ListLock;
static ObjectList *List;
static RangeMap<PaddedVariable> Padded;

Lock &ferry::heap::staticsLock() { return ListLock; }

/// Calls \p Visit on each loaded object until it returns true. No object can be
/// unloaded meanwhile.
template <typename Function> static void forEachObject(Function Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Object, size_t, void *Data) -> int {
        return (*static_cast<Function *>(Data))(*Object);
      },
      &Visit);
}

/// The last of the sorted \p Ranges that begins at or before \p At, or null.
template <typename T> static T *lastFrom(std::vector<T> &Ranges, Address At) {
  auto After = std::partition_point(Ranges.begin(), Ranges.end(),
                                    [&](const T &R) { return R.Begin <= At; });
  return After == Ranges.begin() ? nullptr : &After[-1];
}

static void updateList(const dl_phdr_info &Counts) {
  if (!List)
    List = new ObjectList;
  if (List->Loads == Counts.dlpi_adds && List->Unloads == Counts.dlpi_subs)
    return;
  std::vector<LoadedObject> Objects;
  forEachObject([&](const dl_phdr_info &Info) {
    Range Whole = {AddressLimit, 0};
    for (const Elf64_Phdr &Segment : segmentsOf(Info))
      if (Segment.p_type == PT_LOAD)
        Whole = {std::min(Whole.Begin, segmentRange(Info, Segment).Begin),
                 std::max(Whole.End, segmentRange(Info, Segment).End)};
    Objects.push_back({Whole, Info, std::nullopt});
    return false;
  });
  std::sort(Objects.begin(), Objects.end(),
            [](const Range &A, const Range &B) { return A.Begin < B.Begin; });

  // After both an unload and a load, a library may stand in another's place.
  bool MayBeReplaced =
      List->Loads != Counts.dlpi_adds && List->Unloads != Counts.dlpi_subs;
  for (LoadedObject &New : Objects) {
    LoadedObject *Old = lastFrom(List->Objects, New.Begin);
    bool IsProgram = !*New.Info.dlpi_name;
    if (Old && Old->Begin == New.Begin && (IsProgram || !MayBeReplaced))
      New.Pieces = std::move(Old->Pieces);
  }
  *List = {Counts.dlpi_adds, Counts.dlpi_subs, std::move(Objects)};
}

static void notePadded(const void *Begin, size_t Size, bool IsLoaded) {
  // Another file's definition may have taken the variable's place.
  if (Lock::Guard Held(ListLock); Held && addressOf(Begin) % PageSize == 0)
    Padded.assign({addressOf(Begin), addressOf(Begin) + Size + 1}, {IsLoaded});
}

void ferry_heap_add_variable(const void *Address, size_t Size) {
  notePadded(Address, Size, /*IsLoaded=*/true);
}

void ferry_heap_remove_variable(const void *Address, size_t Size) {
  notePadded(Address, Size, /*IsLoaded=*/false);
}

/// The caller has the lock.
static std::optional<Range> paddedAround(Address At) {
  const auto *Found = Padded.find(At);
  if (!Found || !Found->IsLoaded)
    return std::nullopt;
  return Range{Found->Begin, Found->End - 1};
}

std::optional<Range> ferry::heap::findPaddedVariable(Address At) {
  Lock::Guard Held(ListLock);
  return Held ? paddedAround(At) : std::nullopt;
}

static std::optional<HostExtent> findInList(Address At) {
  LoadedObject *Object = lastFrom(List->Objects, At);
  if (!Object || !Object->reaches(At))
    return std::nullopt;
  if (!Object->Pieces)
    Object->Pieces = readDataPieces(Object->Info);
  const DataPiece *Piece = lastFrom(*Object->Pieces, At);
  if (!Piece || !Piece->reaches(At))
    return std::nullopt;

  Range Bytes = *Piece;
  if (Piece->IsShadow)
    return extentOf(Bytes, HostExtent::Shadow, Piece->Writable);
  const std::optional<Range> Own = paddedAround(At);
  Bytes = Own.value_or(Bytes);
  if (At == Piece->Begin && Piece != Object->Pieces->data()) {
    const DataPiece &Lower = Piece[-1];
    // No pointer leads to the end of the padding before or after a variable.
    const bool IsPadding = (Own && !Lower.IsNamed) || paddedAround(Lower.Begin);
    if (Lower.End == At && !Lower.IsShadow && !IsPadding &&
        Lower.Writable == Piece->Writable)
      Bytes.Begin = Lower.Begin;
  }
  return extentOf(Bytes, HostExtent::Static, Piece->Writable);
}

std::optional<HostExtent> ferry::heap::findStatic(Address At) {
  Lock::Guard Held(ListLock);
  if (!Held)
    return std::nullopt;
  format::IgnoreAllocations Ignore;
  std::optional<HostExtent> Found;
  forEachObject([&](const dl_phdr_info &First) {
    try {
      updateList(First);
      Found = findInList(At);
    } catch (const std::bad_alloc &) {
      Found = HostExtent();
    }
    return true;
  });
  return Found;
}

std::optional<HostExtent> ferry::heap::findThreadLocal(Address At) {
  Lock::Guard Held(ListLock);
  if (!Held)
    return std::nullopt;
  Range Found = {At, At};
  forEachObject([&](const dl_phdr_info &Object) {
    Address Begin = addressOf(Object.dlpi_tls_data);
    if (!Begin || At < Begin)
      return false;
    for (const Elf64_Phdr &Segment : segmentsOf(Object))
      if (Segment.p_type == PT_TLS && At <= Begin + Segment.p_memsz)
        Found = {std::min(Found.Begin, Begin),
                 std::max(Found.End, Begin + Segment.p_memsz)};
    return false;
  });
  if (!Found.size())
    return std::nullopt;
  return extentOf(Found, HostExtent::Static);
}
