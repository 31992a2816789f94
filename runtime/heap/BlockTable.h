//===- BlockTable.h - The live blocks, by address ---------------*- C++ -*-===//
//
// The table shadows the address space in regions of 64 MiB. A block is recorded
// where it starts, and a lookup searches backwards for the nearest start:
//
//  - A small block has two bytes in Granules, which has a byte for each 16.
//    For 200 bytes they are {Live | 200 % 128, 200 / 128}.
//  - A large block has a mark and a slot for its first page. Each later MiB
//    that it reaches points back to it.
//
// So no search covers more than 256 marks. Only the owner of a block writes its
// entries, and the allocator orders one owner after another. That is why there
// is no lock and no atomic update.
//
// The caller ensures that a block starts at a multiple of 16, and that no other
// starts in its first 32 bytes or at its end.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_HEAP_BLOCKTABLE_H
#define FERRY_RUNTIME_HEAP_BLOCKTABLE_H

#include "runtime/format/GuardedPages.h"
#include "runtime/heap/System.h"

#include <cstring>
#include <optional>

namespace ferry::heap {

constexpr size_t GranuleSize = 16;
/// The least distance between the starts of two blocks.
constexpr size_t BlockSpacing = 2 * GranuleSize;
/// A block is large from this size on, so at most one starts in each page.
constexpr size_t LargeSize = PageSize;

/// What the program may do with a page, from the most to the least.
enum class Access : uint8_t { Full, ReadOnly, None };

struct Retired;

struct Region {
  static constexpr size_t Size = size_t(64) << 20, StretchSize = 1 << 20;
  /// Only the first byte of a live block's entry has this bit.
  static constexpr uint8_t Live = 0x80;
  /// The first byte of a small block that was freed. Read as a part of the
  /// size, it rounds that up.
  static constexpr uint8_t Tombstone = 0x7f;

  /// These stay zero. They let a search load a word that ends at any granule.
  uint8_t BeforeGranules[64];
  /// The spare bytes are for a block that starts in the last granule.
  uint8_t Granules[Size / GranuleSize + 64];

  uint8_t PageMarks[Size / PageSize];
  /// The block's size times PageSize, plus its offset in the page.
  uint64_t PageSlots[Size / PageSize];
  /// The start of the latest block that reached into each MiB from below.
  Address Covers[Size / StretchSize];

  /// The pages and whole MiBs that have held a large block or an arena.
  uint8_t UsedPages[Size / PageSize];
  uint8_t UsedStretches[Size / StretchSize];

  /// What mprotect has left of each page. The flags let a search skip each MiB
  /// and each region that never had a protected page.
  Access PageAccess[Size / PageSize];
  bool ProtectedStretches[Size / StretchSize];
  bool HasProtectedPage;

  /// What libferry_rt has left of each page; see Guards.h.
  format::Guard Guards[Size / PageSize];

  /// The highest small block that was freed here during a hold. Its rank orders
  /// it by when it was retired, and then by its address. See retireSmallBlock.
  Retired *Pin;
  std::atomic<uint64_t> PinRank;

  static size_t granule(Address At) { return At % Size / GranuleSize; }
  static size_t page(Address At) { return At % Size / PageSize; }
  static size_t stretch(Address At) { return At % Size / StretchSize; }
};

[[gnu::visibility("hidden")]] extern std::atomic<Region *>
    Regions[AddressLimit / Region::Size];

/// \p At must be below AddressLimit.
inline Region *regionOf(Address At) {
  return Regions[At / Region::Size].load(std::memory_order_acquire);
}

/// Makes the regions of \p Bytes, and that of the address at their end.
bool makeRegions(Range Bytes);

inline void recordSmallBlock(Region &In, Address Begin, size_t Size) {
  // The sum moves all but the low seven bits into the second byte.
  uint16_t Entry = (Size + (Size & ~size_t(0x7f))) | Region::Live;
  std::memcpy(&In.Granules[Region::granule(Begin)], &Entry, sizeof Entry);
}

/// \p Begin must be below AddressLimit.
/// \returns false if no small block starts at \p Begin.
inline bool forgetSmallBlock(Address Begin) {
  Region *In = regionOf(Begin);
  if (__builtin_expect(!In, false))
    return false;
  uint8_t &Mark = In->Granules[Region::granule(Begin)];
  if (__builtin_expect(!(Mark & Region::Live), false))
    return false;
  Mark = Region::Tombstone;
  return true;
}

/// The block stays unknown if there is no memory for the table.
void recordBlock(Address Begin, size_t Size);
/// The size of the live block that starts at \p Begin.
std::optional<size_t> sizeOfBlock(Address Begin);
/// Where a recorded block of over two pages keeps the code that allocated it.
/// That is the slot of its second page, in which no other block can start.
inline Address &callerOf(Address Begin) {
  return regionOf(Begin + PageSize)->PageSlots[Region::page(Begin + PageSize)];
}
/// \returns the size of the block, if one was recorded at \p Begin.
std::optional<size_t> forgetBlock(Address Begin);
/// Makes the block at \p Begin, if there is one, at least \p Size bytes long.
void growBlock(Address Begin, size_t Size);

/// Notes that \p Bytes belong to the allocator.
void markAllocatorMemory(Range Bytes);
/// Whether the page of \p At has ever held a block or been so marked.
bool wasAllocatorMemory(Address At);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_BLOCKTABLE_H
