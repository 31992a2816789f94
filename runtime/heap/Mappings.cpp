//===- Mappings.cpp - What the program has mapped -------------------------===//
//
// The table is updated after each call, with no lock held during it. By then
// another thread may have mapped the addresses that the call released. So each
// mapping has a time, and a call releases only those that are older than it.
// munmap updates the table first, so that no lookup finds what is about to go.
// Calls that touch retired pages are made with the lock held.
//
// The allocator's own calls stay out of the table. Its arenas are not the
// program's mappings, and it may hold locks that fork takes after the table's.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/Mappings.h"
#include "runtime/heap/BlockTable.h"
#include "runtime/heap/Guards.h"
#include "runtime/heap/Holds.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/Protection.h"
#include "runtime/heap/RangeMap.h"
#include "runtime/heap/StartUp.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <cstdarg>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace ferry::heap;

namespace {

struct Mapping {
  enum State : uint8_t {
    Anonymous,
    Opaque, ///< It maps a file, or has replaced a part of another mapping.
    Unmapped,
    Retired, ///< The program has unmapped it, but a holder may be reading it.
    Reused,  ///< It was unmapped, and ignored memory has taken its place.
  };
  /// When it was mapped or unmapped. The parts of one mapping share it.
  uint64_t Time;
  State Kind;
  int Protection;

  bool isMapped() const { return Kind == Anonymous || Kind == Opaque; }
  bool isData() const {
    return Kind == Anonymous && Protection & (PROT_READ | PROT_WRITE);
  }
  bool operator==(const Mapping &Other) const {
    return Time == Other.Time && Kind == Other.Kind &&
           Protection == Other.Protection;
  }
};

} // namespace

static Lock TableLock;
static RangeMap<Mapping> Table;
static std::atomic<uint64_t> Clock;

Lock &ferry::heap::mappingsLock() { return TableLock; }

std::optional<HostExtent> ferry::heap::findMapping(Address At) {
  Lock::Guard Held(TableLock);
  if (!Held)
    return std::nullopt;
  const auto *Part = Table.find(At);
  if (!Part || !Part->isData()) {
    // The address may be an end pointer. It is not taken for one if it starts
    // another mapping, or one that was unmapped during this one's life.
    const auto *Lower = Table.find(At - 1);
    if (!Lower || !Lower->isData())
      return std::nullopt;
    if (Part && (Part->isMapped() ? Part->Time != Lower->Time
                                  : Part->Time > Lower->Time))
      return std::nullopt;
    Part = Lower;
  }

  Range Bytes = *Part;
  bool Writable = Part->Protection & PROT_WRITE;
  auto Absorb = [&](Address Neighbor) {
    const auto *Other = Table.find(Neighbor);
    if (!Other || !Other->isData() || Other->Time != Part->Time)
      return false;
    Bytes = {std::min(Bytes.Begin, Other->Begin),
             std::max(Bytes.End, Other->End)};
    Writable = Writable && Other->Protection & PROT_WRITE;
    return true;
  };
  while (Absorb(Bytes.Begin - 1) || Absorb(Bytes.End))
    continue;
  HostExtent Found = extentOf(Bytes, HostExtent::Mapping, Writable);
  if (!Writable && Part->Protection & PROT_WRITE) {
    Found.WritableBegin = Found.Begin + (Part->Begin - Bytes.Begin);
    Found.WritableEnd = Found.WritableBegin + Part->size();
  }
  return Found;
}

std::optional<HostExtent> ferry::heap::findOtherMapping(Address At) {
  Lock::Guard Held(TableLock);
  const auto *Part = Held ? Table.find(At) : nullptr;
  if (!Part)
    return std::nullopt;
  if (Part->isMapped())
    return HostExtent();
  if (Part->Kind == Mapping::Reused || Part->Kind == Mapping::Retired ||
      !isReadable(At))
    return FreedExtent;
  return std::nullopt;
}

void ferry::heap::noteIgnoredMemory(Range Bytes) {
  if (Lock::Guard Held(TableLock); Held)
    Table.update(Bytes, [](Mapping &Part) {
      if (Part.Kind == Mapping::Unmapped || Part.isData())
        Part = {Part.Time, Mapping::Reused, PROT_NONE};
    });
}

static Range pagesOf(const void *Begin, size_t Size) {
  return {addressOf(Begin), addressOf(Begin) + alignUp(Size, PageSize)};
}

static void noteMapped(Range Pages, Mapping New, bool MayReplace) {
  if (ThisThread.Ignoring)
    return noteIgnoredMemory(Pages);
  Lock::Guard Held(TableLock);
  if (!Held)
    return;
  if (MayReplace &&
      Table.anyOf(Pages, [](const Mapping &Old) { return Old.isMapped(); }))
    New.Kind = Mapping::Opaque;
  New.Time = ++Clock;
  Table.assign(Pages, New);
}

static void noteUnmapped(Range Pages, uint64_t CallTime) {
  if (Lock::Guard Held(TableLock); Held)
    Table.update(Pages, [&](Mapping &Part) {
      if (Part.Time < CallTime && Part.isMapped())
        Part = {CallTime, Mapping::Unmapped, PROT_NONE};
    });
}

/// The pages that a call names, or none if Linux will refuse them.
static Range validPages(const void *Begin, size_t Size) {
  Address At = addressOf(Begin);
  if (At % PageSize || At >= AddressLimit || Size > AddressLimit - At)
    return {};
  return pagesOf(Begin, Size);
}

/// Unmaps the retired parts of \p Pages, or only those retired at \p Time. The
/// caller has the lock, so that no MAP_FIXED can reuse them meanwhile.
static void unmapRetired(Range Pages, std::optional<uint64_t> Time = {}) {
  auto IsDue = [&](const Mapping &Part) {
    return Part.Kind == Mapping::Retired && (!Time || Part.Time == *Time);
  };
  Table.forEach(Pages, [&](const auto &Part) {
    if (IsDue(Part))
      Next.Munmap(pointerTo(Part.Begin), Part.size());
  });
  Table.update(Pages, [&](Mapping &Part) {
    if (IsDue(Part))
      Part.Kind = Mapping::Unmapped;
  });
}

void ferry::heap::finishUnmapping(Range Pages, uint64_t Time) {
  if (Lock::Guard Held(TableLock); Held)
    unmapRetired(Pages, Time);
}

/// Marks the parts of \p Pages that a holder may be reading as retired, and
/// unmaps the others. The caller has the lock. \returns munmap's result.
static int unmapAroundData(Range Pages, uint64_t Time) {
  int Result = 0;
  Address At = Pages.Begin;
  auto UnmapUpTo = [&](Address End) {
    if (At < End && Next.Munmap(pointerTo(At), End - At) != 0)
      Result = -1;
  };
  Table.forEach(Pages, [&](const auto &Part) {
    if (!Part.isData() && Part.Kind != Mapping::Retired)
      return;
    UnmapUpTo(Part.Begin);
    At = Part.End;
    if (shouldDiscard(Pages.size()))
      discardPages(Part);
  });
  UnmapUpTo(Pages.End);
  Table.update(Pages, [&](Mapping &Part) {
    if (Part.isMapped())
      Part = {Time, Part.isData() ? Mapping::Retired : Mapping::Unmapped,
              PROT_NONE};
  });
  return Result;
}

static int unmap(Range Pages) {
  std::optional<int> Result;
  uint64_t Time = 0;
  if (Lock::Guard Held(TableLock); Held) {
    Time = ++Clock;
    // Pages that are retired already must not be unmapped twice either.
    bool Wait = isHeld();
    if (Table.anyOf(Pages, [&](const Mapping &Part) {
          return Part.Kind == Mapping::Retired || (Wait && Part.isData());
        }))
      Result = unmapAroundData(Pages, Time);
    else
      Table.update(Pages, [&](Mapping &Part) {
        if (Part.isMapped())
          Part = {Time, Mapping::Unmapped, PROT_NONE};
      });
  }
  if (!Result)
    return Next.Munmap(pointerTo(Pages.Begin), Pages.size());
  retirePages(Pages, Time);
  return *Result;
}

/// Maps \p Pages, which the program has chosen, through \p Forward, which takes
/// the flags. To the program, retired pages are free.
template <typename Function>
static void *mapFixed(Range Pages, int Flags, Function Forward) {
  if (Lock::Guard Held(TableLock); Held) {
    size_t RetiredSize = 0;
    Table.forEach(Pages, [&](const auto &Part) {
      if (Part.Kind == Mapping::Retired)
        RetiredSize += Part.size();
    });
    if (RetiredSize) {
      // Replacing the pages leaves no moment at which a holder would fault.
      if (RetiredSize == Pages.size())
        Flags = (Flags & ~MAP_FIXED_NOREPLACE) | MAP_FIXED;
      else if (Flags & MAP_FIXED_NOREPLACE)
        unmapRetired(Pages);
      void *Result = Forward(Flags);
      if (Result != MAP_FAILED)
        Table.update(Pages, [](Mapping &Part) {
          if (Part.Kind == Mapping::Retired)
            Part.Kind = Mapping::Unmapped;
        });
      return Result;
    }
  }
  return Forward(Flags);
}

static std::optional<Mapping> mappingAt(Address At) {
  Lock::Guard Held(TableLock);
  const auto *Part = Held ? Table.find(At) : nullptr;
  if (!Part || !Part->isMapped())
    return std::nullopt;
  return *Part;
}

/// Whether \p Pages may be a part of a block, a stack or static data. A
/// reservation that the table lacks can be too large to mark each of its pages.
static bool mayHoldVariables(Range Pages) {
  constexpr size_t LargestVariable = size_t(4) << 30;
  return !mappingAt(Pages.Begin) &&
         (Pages.size() <= LargestVariable || wasAllocatorMemory(Pages.Begin));
}

static constexpr const char *Remapped = "the program changes its mapping";

static void *map(void *Hint, size_t Size, int Protection, int Flags, int File,
                 off_t Offset, const void *Caller) {
  if (!resolveNext())
    return pointerTo(syscall(SYS_mmap, Hint, Size, long(Protection),
                             long(Flags), long(File), Offset));
  auto Forward = [&](int How) {
    return Next.Mmap(Hint, Size, Protection, How, File, Offset);
  };
  if (Flags & MAP_FIXED)
    evictPages(validPages(Hint, Size), Remapped);
  void *Result =
      Flags & (MAP_FIXED | MAP_FIXED_NOREPLACE) && !isAllocatorCall(Caller)
          ? mapFixed(validPages(Hint, Size), Flags, Forward)
          : Forward(Flags);
  if (Result == MAP_FAILED || isKnownBypassed())
    return Result;
  Range Pages = pagesOf(Result, Size);
  Mapping::State Kind =
      Flags & MAP_ANONYMOUS ? Mapping::Anonymous : Mapping::Opaque;
  if (!isAllocatorCall(Caller))
    noteMapped(Pages, {0, Kind, Protection}, Flags & MAP_FIXED);
  else if (Protection != PROT_NONE)
    markAllocatorMemory(Pages);
  return Result;
}

extern "C" {

FERRY_INTERPOSE void *mmap(void *Hint, size_t Size, int Protection, int Flags,
                           int File, off_t Offset) noexcept {
  return map(Hint, Size, Protection, Flags, File, Offset,
             __builtin_return_address(0));
}

FERRY_INTERPOSE void *mmap64(void *Hint, size_t Size, int Protection, int Flags,
                             int File, off64_t Offset) noexcept {
  return map(Hint, Size, Protection, Flags, File, Offset,
             __builtin_return_address(0));
}

FERRY_INTERPOSE int munmap(void *Begin, size_t Size) noexcept {
  if (!resolveNext())
    return syscall(SYS_munmap, Begin, Size);
  Range Pages = validPages(Begin, Size);
  if (!Pages.size() || isAllocatorCall(__builtin_return_address(0)))
    return Next.Munmap(Begin, Size);
  evictPages(Pages, Remapped);
  return unmap(Pages);
}

FERRY_INTERPOSE int mprotect(void *Begin, size_t Size,
                             int Protection) noexcept {
  if (!resolveNext())
    return syscall(SYS_mprotect, Begin, Size, long(Protection));
  evictPages(validPages(Begin, Size), "the program protects it");
  int Result = Next.Mprotect(Begin, Size, Protection);
  if (Result != 0 || isAllocatorCall(__builtin_return_address(0)))
    return Result;
  Range Pages = pagesOf(Begin, Size);
  if (Lock::Guard Held(TableLock); Held)
    Table.update(Pages, [&](Mapping &Part) {
      if (Part.Kind == Mapping::Anonymous)
        Part.Protection = Protection;
    });
  if (Protection & PROT_WRITE || mayHoldVariables(Pages))
    noteProtection(Pages, Protection);
  return Result;
}

FERRY_INTERPOSE void *mremap(void *Old, size_t OldSize, size_t Size, int Flags,
                             ...) noexcept {
  // This is MREMAP_DONTUNMAP, which older headers lack.
  constexpr int KeepOld = 4;
  va_list Rest;
  va_start(Rest, Flags);
  void *Target =
      Flags & (MREMAP_FIXED | KeepOld) ? va_arg(Rest, void *) : nullptr;
  va_end(Rest);
  if (!resolveNext())
    return pointerTo(
        syscall(SYS_mremap, Old, OldSize, Size, long(Flags), Target));
  if (isAllocatorCall(__builtin_return_address(0)))
    return Next.Mremap(Old, OldSize, Size, Flags, Target);

  evictPages(validPages(Old, OldSize), Remapped);
  if (Flags & MREMAP_FIXED)
    evictPages(validPages(Target, Size), Remapped);
  // Retired pages must make room, if the mapping can go nowhere else.
  if (Flags & MREMAP_FIXED || !(Flags & MREMAP_MAYMOVE))
    if (Lock::Guard Held(TableLock); Held)
      unmapRetired(validPages(Flags & MREMAP_FIXED ? Target : Old, Size));

  std::optional<Mapping> Source = mappingAt(addressOf(Old));
  uint64_t CallTime = ++Clock;
  void *Result = Next.Mremap(Old, OldSize, Size, Flags, Target);
  if (Result == MAP_FAILED)
    return Result;
  Range Pages = pagesOf(Result, Size);
  if (Result == Old && Source) {
    // The pages stay a part of the mapping that they were in.
    noteUnmapped({Pages.End, pagesOf(Old, OldSize).End}, CallTime);
    if (Lock::Guard Held(TableLock); Held)
      Table.assign(Pages, *Source);
    return Result;
  }
  if (!(Flags & KeepOld))
    noteUnmapped(pagesOf(Old, OldSize), CallTime);
  noteMapped(Pages, Source.value_or(Mapping{0, Mapping::Opaque, PROT_NONE}),
             Flags & MREMAP_FIXED);
  return Result;
}

} // extern "C"
