//===- Guards.cpp - The pages that libferry_rt has guarded ----------------===//
//
// Each page has a mark beside the block table, which a signal handler can read
// with no lock. A mark is never looser than the page's real protection.
//
// Pages are moved and discarded through the C library, and not by raw system
// calls, because MPI libraries watch those functions to keep their
// registrations for RDMA current.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/Guards.h"
#include "runtime/heap/BlockTable.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/ServiceThreads.h"
#include "runtime/heap/Signals.h"
#include "runtime/heap/ThreadState.h"

#include <algorithm>
#include <cerrno>
#include <sys/mman.h>

using namespace ferry::heap;
using ferry::format::HostAccess;
using ferry::format::PageOwner;
using ferry::format::PageRange;

static std::atomic<const PageOwner *> Owner;
static std::atomic<bool> AnyGuards;
static std::atomic<int> Obstacles;
static std::atomic<const char *> LatestObstacle;

const PageOwner *ferry::heap::pageOwner() { return Owner; }

static Range rangeOf(PageRange Pages) {
  return {addressOf(Pages.Begin), addressOf(Pages.End)};
}

/// Calls \p Visit with each run of marks that \p Bytes touch, and with the
/// address of its first page, until it returns true.
template <typename Function> static bool anyMarks(Range Bytes, Function Visit) {
  const Address End = alignUp(std::min(Bytes.End, AddressLimit), PageSize);
  for (Address At = alignDown(Bytes.Begin, PageSize); At < End;) {
    const Address Stop = std::min(End, alignUp(At + 1, Region::Size));
    if (Region *In = regionOf(At);
        In && Visit(&In->Guards[Region::page(At)], (Stop - At) / PageSize, At))
      return true;
    At = Stop;
  }
  return false;
}

Guard ferry::heap::guardAt(Address At) {
  const Region *In = At < AddressLimit ? regionOf(At) : nullptr;
  return In ? In->Guards[Region::page(At)] : Guard::None;
}

bool ferry::heap::isGuarded(Range Bytes, Guard Level) {
  return AnyGuards &&
         anyMarks(Bytes, [&](const Guard *Marks, size_t Count, Address) {
           return *std::max_element(Marks, Marks + Count) >= Level;
         });
}

static int protectionFor(Guard Level) {
  return Level == Guard::NoAccess   ? PROT_NONE
         : Level == Guard::ReadOnly ? PROT_READ
                                    : PROT_READ | PROT_WRITE;
}

/// A child of fork cannot use CUDA, so its parent has fetched all that it
/// could.
static void openInChild(Range Bytes) {
  anyMarks(Bytes, [](Guard *Marks, size_t Count, Address First) {
    for (size_t I = 0; I < Count; ++I) {
      if (Marks[I] == Guard::NoAccess)
        die("a child process uses data whose current values are on a device");
      if (Marks[I] == Guard::ReadOnly &&
          Next.Mprotect(pointerTo(First + I * PageSize), PageSize,
                        PROT_READ | PROT_WRITE))
        die("Linux refuses to unprotect a page; raise vm.max_map_count");
      Marks[I] = Guard::None;
    }
    return false;
  });
}

void ferry::heap::openPages(Range Bytes, bool Writes, const char *Call,
                            const void *Instruction) {
  if (!isGuarded(Bytes, Writes ? Guard::ReadOnly : Guard::NoAccess))
    return;
  ScopedValue KeepError(errno, 0);
  if (!Owner)
    return openInChild(Bytes);
  const HostAccess Access = {pageRange(Bytes), Writes, Call, Instruction};
  serve([&] { pageOwner()->Open(Access); });
}

void ferry::heap::evictPages(Range Bytes, const char *Reason) {
  if (!isGuarded(Bytes, Guard::Open))
    return;
  ScopedValue KeepError(errno, 0);
  if (!Owner)
    return openInChild(Bytes);
  serve([&] { pageOwner()->Evict(pageRange(Bytes), Reason); });
}

void ferry::heap::beginObstacle(const char *Reason) {
  LatestObstacle = Reason;
  ++Obstacles;
  if (Owner)
    serve([&] { pageOwner()->FetchAll(Reason); });
}

void ferry::heap::endObstacle() { --Obstacles; }

const char *ferry_heap_obstacle() {
  return Obstacles ? LatestObstacle.load() : nullptr;
}

bool ferry_heap_set_owner(const PageOwner *New) {
  if (ferry_heap_problem() || !startServiceThread() || !installFaultHandler())
    return false;
  // This runs before the handlers that take the allocator's locks.
  pthread_atfork([] { beginObstacle("the program forks"); }, endObstacle,
                 [] { Owner = nullptr; });
  Owner = New;
  return true;
}

Guard ferry_heap_guard_at(const void *Pointer) {
  return guardAt(addressOf(Pointer));
}

bool ferry_heap_mark_pages(PageRange Pages, Guard Level) {
  if (!makeRegions(rangeOf(Pages)))
    return false;
  AnyGuards = true;
  anyMarks(rangeOf(Pages), [&](Guard *Marks, size_t Count, Address) {
    std::fill_n(Marks, Count, Level);
    return false;
  });
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return true;
}

bool ferry_heap_guard_pages(PageRange Pages, Guard Level) {
  const Range Bytes = rangeOf(Pages);
  anyMarks(Bytes, [&](Guard *Marks, size_t Count, Address) {
    std::for_each(Marks, Marks + Count,
                  [&](Guard &Mark) { Mark = std::max(Mark, Level); });
    return false;
  });
  return !Next.Mprotect(pointerTo(Bytes.Begin), Bytes.size(),
                        protectionFor(Level)) &&
         ferry_heap_mark_pages(Pages, Level);
}

/// Moves the pages to another address, and leaves their place mapped. Where
/// Linux cannot do that, new pages serve as well.
static void *moveAside(Range Pages) {
  constexpr int KeepOld = 4; // Older headers lack MREMAP_DONTUNMAP.
  void *Aside = Next.Mremap(pointerTo(Pages.Begin), Pages.size(), Pages.size(),
                            MREMAP_MAYMOVE | KeepOld, nullptr);
  return Aside != MAP_FAILED ? Aside
                             : Next.Mmap(nullptr, Pages.size(), PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

bool ferry_heap_fill_pages(PageRange Pages, Guard Level,
                           bool (*Fill)(void *, char *, size_t, size_t),
                           void *Argument) {
  // Huge pages stay whole only if they are moved by themselves.
  const Range All = rangeOf(Pages);
  Range Huge = {alignUp(All.Begin, HugePageSize),
                alignDown(All.End, HugePageSize)};
  if (Huge.Begin >= Huge.End)
    Huge = All;
  for (Range Part :
       {Range{All.Begin, Huge.Begin}, Huge, Range{Huge.End, All.End}}) {
    const size_t Size = Part.size();
    if (!Size)
      continue;
    void *Aside = moveAside(Part);
    if (Aside == MAP_FAILED)
      return false;
    if (Next.Mprotect(Aside, Size, PROT_READ | PROT_WRITE) ||
        !Fill(Argument, static_cast<char *>(Aside), Part.Begin - All.Begin,
              Size) ||
        Next.Mprotect(Aside, Size, protectionFor(Level)) ||
        Next.Mremap(Aside, Size, Size, MREMAP_MAYMOVE | MREMAP_FIXED,
                    pointerTo(Part.Begin)) == MAP_FAILED) {
      Next.Munmap(Aside, Size);
      return false;
    }
  }
  return ferry_heap_mark_pages(Pages, Level);
}

bool ferry_heap_discard_pages(PageRange Pages) {
  return !Next.Madvise(pointerTo(rangeOf(Pages).Begin), rangeOf(Pages).size(),
                       MADV_DONTNEED);
}
