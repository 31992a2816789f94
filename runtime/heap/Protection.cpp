//===- Protection.cpp - Pages that the program has protected --------------===//

#include "runtime/heap/Protection.h"
#include "runtime/heap/BlockTable.h"

#include <algorithm>
#include <sys/mman.h>

using namespace ferry::heap;

/// Most programs protect nothing, and then no table needs to be read.
static std::atomic<bool> AnyMarks;

/// Calls \p Visit with the address and the mark of each protected page that
/// \p Bytes touch, in ascending order.
template <typename Function>
static void forEachProtectedPage(Range Bytes, Function Visit) {
  if (!AnyMarks.load(std::memory_order_relaxed) || !Bytes.size())
    return;
  Address End = std::min(Bytes.End, AddressLimit);
  for (Address At = alignDown(Bytes.Begin, PageSize); At < End;) {
    Region *In = regionOf(At);
    if (!In || !In->HasProtectedPage) {
      At = alignUp(At + 1, Region::Size);
    } else if (!In->ProtectedStretches[Region::stretch(At)]) {
      At = alignUp(At + 1, Region::StretchSize);
    } else {
      if (Access &Mark = In->PageAccess[Region::page(At)]; Mark != Access::Full)
        Visit(At, Mark);
      At += PageSize;
    }
  }
}

void ferry::heap::noteProtection(Range Pages, int Protection) {
  if (Protection & PROT_WRITE)
    return forgetProtection(Pages);
  if (!makeRegions(Pages))
    return;
  AnyMarks = true;
  for (Address At = Pages.Begin; At < Pages.End; At += PageSize) {
    Region &In = *regionOf(At);
    In.PageAccess[Region::page(At)] =
        Protection & PROT_READ ? Access::ReadOnly : Access::None;
    In.ProtectedStretches[Region::stretch(At)] = true;
    In.HasProtectedPage = true;
  }
}

void ferry::heap::forgetProtection(Range Bytes) {
  forEachProtectedPage(Bytes,
                       [](Address, Access &Mark) { Mark = Access::Full; });
}

void ferry::heap::recheckProtection(Range Bytes) {
  // The first page of a run of equal marks answers for all of the run.
  Address RunEnd = 0;
  Access Marked = Access::Full, Actual = Access::Full;
  forEachProtectedPage(Bytes, [&](Address Page, Access &Mark) {
    if (Page != RunEnd || Mark != Marked) {
      Marked = Mark;
      if (!isReadable(Page))
        Actual = Access::None;
      else
        Actual = isWritable(Page) ? Access::Full : Access::ReadOnly;
    }
    RunEnd = Page + PageSize;
    if (Actual < Mark)
      Mark = Actual;
  });
}

bool ferry::heap::hasProtectedPage(Range Bytes) {
  bool Found = false;
  forEachProtectedPage(Bytes, [&](Address, Access) { Found = true; });
  return Found;
}

bool ferry::heap::isInGuardPage(Address At) {
  const Region *In = At < AddressLimit ? regionOf(At) : nullptr;
  return In && In->PageAccess[Region::page(At)] == Access::None;
}

std::optional<HostExtent> ferry::heap::readablePart(HostExtent Whole,
                                                    Address At) {
  Range Bytes = {addressOf(Whole.Begin), addressOf(Whole.End)};
  if (!AnyMarks.load(std::memory_order_relaxed))
    return Whole;
  // An end pointer belongs to the byte before it.
  if (At > Bytes.Begin && (At == Bytes.End || isInGuardPage(At)))
    --At;
  if (isInGuardPage(At))
    return std::nullopt;

  Range Part = Bytes;
  bool ReadOnly = false;
  forEachProtectedPage(Bytes, [&](Address Page, Access Mark) {
    if (Page >= Part.End)
      return;
    if (Mark == Access::ReadOnly) {
      ReadOnly = true;
    } else if (Page > At) {
      Part.End = Page;
    } else {
      Part.Begin = std::min(Page + PageSize, Part.End);
      ReadOnly = false;
    }
  });
  return extentOf(Part, Whole.Kind, Whole.Writable && !ReadOnly);
}
