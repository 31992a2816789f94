//===- BlockTable.cpp - The live blocks, by address -----------------------===//

#include "runtime/heap/BlockTable.h"
#include "runtime/heap/Protection.h"

#include <algorithm>

using namespace ferry::heap;

std::atomic<Region *> ferry::heap::Regions[AddressLimit / Region::Size];

constexpr size_t GranulesPerPage = PageSize / GranuleSize;
constexpr size_t WordSize = sizeof(uint64_t);

static Region *makeRegion(Address At) {
  if (At >= AddressLimit)
    return nullptr;
  Region *Known = regionOf(At);
  if (Known)
    return Known;
  auto *Made = static_cast<Region *>(mapRaw(sizeof(Region)));
  if (!Made || Regions[At / Region::Size].compare_exchange_strong(Known, Made))
    return Made;
  unmapRaw(Made, sizeof(Region));
  return Known;
}

bool ferry::heap::makeRegions(Range Bytes) {
  for (Address At = alignDown(Bytes.Begin, Region::Size); At <= Bytes.End;
       At += Region::Size)
    if (!makeRegion(At))
      return false;
  return true;
}

/// The Live bits of the eight marks that end with \p Last.
static uint64_t liveBits(const uint8_t *Last) {
  uint64_t Word;
  std::memcpy(&Word, Last - (WordSize - 1), WordSize);
  return Word & (0x0101010101010101U * Region::Live);
}

/// How far before the last mark of a word its last live mark is.
static size_t distanceToLive(uint64_t Bits) {
  return __builtin_clzll(Bits) / 8;
}

/// Searches the \p Count marks that end with \p Last, backwards. \returns the
/// distance to a live one, or at least \p Count if there is none.
static size_t searchBack(const uint8_t *Last, size_t Count) {
  for (size_t Distance = 0; Distance < Count; Distance += WordSize)
    if (uint64_t Bits = liveBits(Last - Distance))
      return Distance + distanceToLive(Bits);
  return Count;
}

static size_t smallSize(const uint8_t *Entry) {
  return (Entry[0] & 0x7f) | size_t(Entry[1]) << 7;
}

/// The live large block that starts in the page of \p At.
static std::optional<Range> largeBlockInPage(const Region &In, Address At) {
  size_t Page = Region::page(At);
  if (!__atomic_load_n(&In.PageMarks[Page], __ATOMIC_ACQUIRE))
    return std::nullopt;
  uint64_t Slot = In.PageSlots[Page];
  Address Begin = alignDown(At, PageSize) + Slot % PageSize;
  return Range{Begin, Begin + Slot / PageSize};
}

/// The nearest small block that starts at \p At or in the 4 KiB before it.
static std::optional<Range> smallBlockBefore(Address At) {
  Address Last = alignDown(At, GranuleSize);
  for (size_t Left = GranulesPerPage; Left && Last < AddressLimit;) {
    size_t Count = std::min(Left, Region::granule(Last) + 1);
    if (const Region *In = regionOf(Last)) {
      const uint8_t *Mark = &In->Granules[Region::granule(Last)];
      if (size_t Distance = searchBack(Mark, Count); Distance < Count) {
        Address Begin = Last - Distance * GranuleSize;
        return Range{Begin, Begin + smallSize(Mark - Distance)};
      }
    }
    Left -= Count;
    Last -= Count * GranuleSize;
  }
  return std::nullopt;
}

/// The only large block from an earlier page that may reach \p At.
static std::optional<Range> largeBlockBefore(const Region &In, Address At) {
  size_t Count = At % Region::StretchSize / PageSize;
  size_t Distance = searchBack(&In.PageMarks[Region::page(At)] - 1, Count);
  if (Distance < Count)
    return largeBlockInPage(In, At - (Distance + 1) * PageSize);
  Address Begin = In.Covers[Region::stretch(At)];
  return Begin ? largeBlockInPage(*regionOf(Begin), Begin) : std::nullopt;
}

static bool answer(std::optional<Range> Block, Address At, HostExtent &Found) {
  if (!Block || !Block->reaches(At))
    return false;
  Found = extentOf(*Block, HostExtent::Block);
  return true;
}

/// Only a large block can have a page of its own to protect.
static bool answerLarge(std::optional<Range> Block, Address At,
                        HostExtent &Found) {
  if (!Block || !Block->reaches(At))
    return false;
  auto Part = readablePart(extentOf(*Block, HostExtent::Block), At);
  if (Part)
    Found = *Part;
  return Part.has_value();
}

[[gnu::noinline]] static bool findDistantBlock(Address At, HostExtent &Found) {
  const Region *In = regionOf(At);
  return (In && answerLarge(largeBlockInPage(*In, At), At, Found)) ||
         answer(smallBlockBefore(At), At, Found) ||
         (In && answerLarge(largeBlockBefore(*In, At), At, Found));
}

bool ferry_heap_find_block(const void *Pointer, HostExtent *Found) {
  Address At = addressOf(Pointer);
  if (At >= AddressLimit)
    return false;
  if (const Region *In = regionOf(At)) {
    const uint8_t *Mark = &In->Granules[Region::granule(At)];
    if (uint64_t Bits = liveBits(Mark); __builtin_expect(Bits != 0, true)) {
      size_t Distance = distanceToLive(Bits);
      Address Begin = alignDown(At, GranuleSize) - Distance * GranuleSize;
      if (answer(Range{Begin, Begin + smallSize(Mark - Distance)}, At, *Found))
        return true;
    }
  }
  return findDistantBlock(At, *Found);
}

/// The regions of \p Bytes must exist.
static void markUsed(Range Bytes) {
  Address At = alignDown(Bytes.Begin, PageSize);
  Address End = alignUp(Bytes.End, PageSize);
  while (At < End) {
    Address Stop = std::min(End, alignUp(At + 1, Region::StretchSize));
    Region &In = *regionOf(At);
    if (Stop - At == Region::StretchSize)
      In.UsedStretches[Region::stretch(At)] = 1;
    else
      std::memset(&In.UsedPages[Region::page(At)], 1, (Stop - At) / PageSize);
    At = Stop;
  }
}

static void recordLargeBlock(Range Block) {
  if (!makeRegions(Block))
    return;
  markUsed(Block);
  for (Address At = alignUp(Block.Begin + 1, Region::StretchSize);
       At <= Block.End; At += Region::StretchSize)
    regionOf(At)->Covers[Region::stretch(At)] = Block.Begin;
  Region &In = *regionOf(Block.Begin);
  size_t Page = Region::page(Block.Begin);
  In.PageSlots[Page] = Block.size() * PageSize + Block.Begin % PageSize;
  __atomic_store_n(&In.PageMarks[Page], Region::Live, __ATOMIC_RELEASE);
}

void ferry::heap::recordBlock(Address Begin, size_t Size) {
  if (Size >= LargeSize)
    recordLargeBlock({Begin, Begin + Size});
  else if (Region *In = makeRegion(Begin))
    recordSmallBlock(*In, Begin, Size);
}

std::optional<size_t> ferry::heap::sizeOfBlock(Address Begin) {
  const Region *In = Begin < AddressLimit ? regionOf(Begin) : nullptr;
  if (!In)
    return std::nullopt;
  const uint8_t *Mark = &In->Granules[Region::granule(Begin)];
  if (*Mark & Region::Live)
    return smallSize(Mark);
  std::optional<Range> Block = largeBlockInPage(*In, Begin);
  if (Block && Block->Begin == Begin)
    return Block->size();
  return std::nullopt;
}

std::optional<size_t> ferry::heap::forgetBlock(Address Begin) {
  std::optional<size_t> Size = sizeOfBlock(Begin);
  if (Size && !forgetSmallBlock(Begin))
    regionOf(Begin)->PageMarks[Region::page(Begin)] = 0;
  return Size;
}

void ferry::heap::growBlock(Address Begin, size_t Size) {
  std::optional<size_t> Before = sizeOfBlock(Begin);
  if (!Before || *Before >= Size)
    return;
  // In this order, a lookup on another thread always finds the block.
  recordBlock(Begin, Size);
  if (Size >= LargeSize)
    forgetSmallBlock(Begin);
}

void ferry::heap::markAllocatorMemory(Range Bytes) {
  if (makeRegions(Bytes))
    markUsed(Bytes);
}

/// Whether a small block, live or freed, that starts in the page at \p Page
/// reaches as far as \p Goal.
static bool smallBlockReached(Address Page, Address Goal) {
  const Region *In = Page < AddressLimit ? regionOf(Page) : nullptr;
  if (!In)
    return false;
  const uint8_t *Mark = &In->Granules[Region::granule(Page)];
  for (Address At = Page; At < Page + PageSize; At += GranuleSize, ++Mark)
    // A later block may have taken a tombstone's second byte. Then the size is
    // a guess.
    if (*Mark >= Region::Tombstone && At + smallSize(Mark) % LargeSize >= Goal)
      return true;
  return false;
}

bool ferry::heap::wasAllocatorMemory(Address At) {
  if (At >= AddressLimit)
    return false;
  const Region *In = regionOf(At);
  if (In && (In->UsedStretches[Region::stretch(At)] ||
             In->UsedPages[Region::page(At)]))
    return true;
  Address Page = alignDown(At, PageSize);
  return smallBlockReached(Page, Page) ||
         smallBlockReached(Page - PageSize, Page);
}
