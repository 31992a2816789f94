//===- Mappings.cpp - What the program has mapped -------------------------===//
//
// The table is updated after each call, with no lock held during it. By then
// another thread may have mapped the addresses that the call released. So each
// mapping has a time, and a call releases only those that are older than it.
//
// The allocator's own calls stay out of the table. Its arenas are not the
// program's mappings, and it may hold locks that fork takes after the table's.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/Mappings.h"
#include "runtime/heap/BlockTable.h"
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
    Reused, ///< It was unmapped, and ignored memory has taken its place.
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
  return extentOf(Bytes, HostExtent::Mapping, Writable);
}

std::optional<HostExtent> ferry::heap::findOtherMapping(Address At) {
  Lock::Guard Held(TableLock);
  const auto *Part = Held ? Table.find(At) : nullptr;
  if (!Part)
    return std::nullopt;
  if (Part->isMapped())
    return HostExtent();
  if (Part->Kind == Mapping::Reused || !isReadable(At))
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

static void *map(void *Hint, size_t Size, int Protection, int Flags, int File,
                 off_t Offset, const void *Caller) {
  if (!resolveNext())
    return pointerTo(syscall(SYS_mmap, Hint, Size, long(Protection),
                             long(Flags), long(File), Offset));
  void *Result = Next.Mmap(Hint, Size, Protection, Flags, File, Offset);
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
  uint64_t CallTime = ++Clock;
  int Result = Next.Munmap(Begin, Size);
  if (Result == 0 && !isAllocatorCall(__builtin_return_address(0)))
    noteUnmapped(pagesOf(Begin, Size), CallTime);
  return Result;
}

FERRY_INTERPOSE int mprotect(void *Begin, size_t Size,
                             int Protection) noexcept {
  if (!resolveNext())
    return syscall(SYS_mprotect, Begin, Size, long(Protection));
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
