//===- MallocHooks.cpp - The C library's allocation functions -------------===//
//
// Each function forwards to the next allocator. A block is recorded after it is
// allocated and forgotten before it is freed, so that no entry is written while
// another thread may own its address.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/BlockTable.h"
#include "runtime/heap/Guards.h"
#include "runtime/heap/Holds.h"
#include "runtime/heap/LargeBlocks.h"
#include "runtime/heap/Mappings.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/Pins.h"
#include "runtime/heap/Protection.h"
#include "runtime/heap/ThreadState.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <malloc.h>

using namespace ferry::heap;

/// The size to ask for, so that blocks lie as the table needs them. glibc's
/// headers already keep its blocks apart.
static size_t padded(size_t Size) {
  if (Next.AllocatorIsGlibc || Size >= AddressLimit)
    return Size;
  return std::max(BlockSpacing, alignUp(Size + 1, GranuleSize));
}

/// Replaces a block that does not start at a granule with a copy that does.
static void *realign(void *Block, size_t Size) {
  void *Aligned = nullptr;
  if (addressOf(Block) % GranuleSize == 0 ||
      Next.PosixMemalign(&Aligned, GranuleSize, padded(Size)) != 0)
    return Block;
  std::memcpy(Aligned, Block, Size);
  Next.Free(Block);
  return Aligned;
}

namespace {

/// What a caller wants of a block, besides its size.
struct Request {
  const void *Caller;
  size_t Alignment = 1;
  bool Zeroed = false;
  /// The block that realloc was given, whose pages keep their protection if it
  /// stays in place.
  Range Resized = {};
};

} // namespace

/// Gets a block with whole pages of its own. Only realloc needs \p Forward.
template <typename Function>
static void *allocateLarge(size_t Size, Function Forward, const Request &How) {
  if (!How.Resized.Begin) {
    void *Scratch = How.Alignment <= PageSize
                        ? reuseScratch(Size, How.Zeroed, How.Caller)
                        : nullptr;
    return Scratch ? Scratch
                   : allocateOwnPages(Size, How.Alignment, How.Zeroed);
  }
  void *Moved = Forward(alignUp(padded(Size), PageSize));
  void *Aligned = addressOf(Moved) % PageSize
                      ? allocateOwnPages(Size, 1, /*Zeroed=*/false)
                      : nullptr;
  if (!Aligned)
    return Moved;
  std::memcpy(Aligned, Moved,
              How.Resized.size() ? std::min(Size, How.Resized.size()) : Size);
  Next.Free(Moved);
  return Aligned;
}

/// Gets a block of \p Size bytes from \p Forward, which takes the size to ask
/// the next allocator for, and records it.
template <typename Function>
static void *allocate(size_t Size, Function Forward, const Request &How) {
  if (!resolveNext())
    return allocateEarly(Size);
  ThreadState &Thread = ThisThread;
  // An allocator's calloc, for example, may call malloc.
  if (Thread.InAllocator)
    return Forward(Size);

  const Range Resized = How.Resized;
  const bool IsLarge = getsOwnPages(Size) && !Thread.Ignoring;
  Thread.InAllocator = true;
  void *Block = IsLarge ? allocateLarge(Size, Forward, How)
                        : realign(Forward(padded(Size)), Size);
  Thread.InAllocator = false;

  Address Begin = addressOf(Block);
  if (!Block || Begin % GranuleSize)
    return Block;
  if (!Thread.Ignoring) {
    if (size_t Kept = Begin == Resized.Begin ? Resized.size() : 0;
        Size >= LargeSize && Size > Kept)
      forgetProtection({Begin + Kept, Begin + Size});
    recordBlock(Begin, Size);
    if (IsLarge && sizeOfBlock(Begin))
      callerOf(Begin) = addressOf(How.Caller);
    Thread.FastLimit = Next.AllocatorIsGlibc ? LargeSize : 0;
  } else if (Size >= 16 * PageSize) {
    // glibc may have mapped this block where the program had a mapping.
    noteIgnoredMemory({alignDown(Begin, PageSize), Begin + Size});
  }
  return Block;
}

[[gnu::noinline]] static void *
mallocSlowly(size_t Size, const void *Caller = nullptr) noexcept {
  return allocate(Size, [](size_t Asked) { return Next.Malloc(Asked); },
                  {ThisThread.CallerOfNew ? ThisThread.CallerOfNew : Caller});
}

[[gnu::noinline]] static void *recordSlowly(void *Block, size_t Size) noexcept {
  recordBlock(addressOf(Block), Size);
  return Block;
}

[[gnu::noinline]] static void freeSlowly(void *Block) noexcept {
  if (!Block || isEarly(Block) || !resolveNext())
    return;
  Address Begin = addressOf(Block);
  if (std::optional<size_t> Size = forgetBlock(Begin)) {
    forgetProtection({Begin, Begin + *Size});
    if (getsOwnPages(*Size) && !releaseOwnPages({Begin, Begin + *Size}))
      return;
    if (isHeld())
      return retireBlock({Begin, Begin + *Size});
  }
  Next.Free(Block);
}

/// Does realloc's work without giving back any of \p Old, which a holder may be
/// reading. The table has forgotten that block.
static void *moveHeldBlock(Range Old, size_t Size) {
  void *New = nullptr;
  if (Size) {
    New = mallocSlowly(Size);
    if (!New) {
      recordBlock(Old.Begin, Old.size());
      return nullptr;
    }
    // A guard page has no contents to copy.
    size_t Count = std::min(Size, Old.size());
    for (Address At = Old.Begin, End = At + Count; At < End;) {
      Address Stop = std::min(End, alignUp(At + 1, PageSize));
      if (!isInGuardPage(At))
        std::memcpy(static_cast<char *>(New) + (At - Old.Begin), pointerTo(At),
                    Stop - At);
      At = Stop;
    }
  }
  forgetProtection(Old);
  retireBlock(Old);
  return New;
}

static void *failWithoutMemory() {
  errno = ENOMEM;
  return nullptr;
}

extern "C" {

FERRY_INTERPOSE [[gnu::aligned(64)]] void *malloc(size_t Size) noexcept {
  if (__builtin_expect(Size >= ThisThread.FastLimit, false))
    return mallocSlowly(Size, __builtin_return_address(0));
  void *Block = Next.Malloc(Size);
  if (__builtin_expect(!Block, false))
    return nullptr;
  Region *In = regionOf(addressOf(Block));
  if (__builtin_expect(!In, false))
    return recordSlowly(Block, Size);
  recordSmallBlock(*In, addressOf(Block), Size);
  return Block;
}

FERRY_INTERPOSE [[gnu::aligned(64)]] void free(void *Block) noexcept {
  if (!forgetSmallBlock(addressOf(Block)))
    freeSlowly(Block);
  else if (__builtin_expect(seemsHeld(), false))
    retireSmallBlock(Block);
  else
    Next.Free(Block);
}

FERRY_INTERPOSE void *calloc(size_t Count, size_t Each) noexcept {
  size_t Size;
  if (__builtin_mul_overflow(Count, Each, &Size))
    return failWithoutMemory();
  return allocate(Size, [](size_t Asked) { return Next.Calloc(1, Asked); },
                  {__builtin_return_address(0), 1, /*Zeroed=*/true});
}

FERRY_INTERPOSE void *realloc(void *Old, size_t Size) noexcept {
  if (!Old)
    return mallocSlowly(Size);
  if (isEarly(Old)) {
    void *New = mallocSlowly(Size);
    if (New)
      std::memcpy(New, Old, std::min(Size, earlySize(Old)));
    return New;
  }
  if (!resolveNext())
    return failWithoutMemory();

  std::optional<size_t> OldSize = forgetBlock(addressOf(Old));
  Range OldBytes = {addressOf(Old), addressOf(Old) + OldSize.value_or(0)};
  if (getsOwnPages(OldBytes.size())) {
    unpinFreed(OldBytes);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    evictPages(OldBytes, "the program calls realloc");
  }
  if (OldSize && (*OldSize < LargeSize ? seemsHeld() : isHeld()))
    return moveHeldBlock(OldBytes, Size);
  if (Size == 0) {
    // Allocators differ in whether this frees the block or leaves an empty one.
    Old = Next.Realloc(Old, 0);
    if (!Old)
      return nullptr;
  }
  void *New =
      allocate(Size, [&](size_t Asked) { return Next.Realloc(Old, Asked); },
               {nullptr, 1, false, OldBytes});
  if (!New && OldSize && Size)
    recordBlock(addressOf(Old), *OldSize);
  return New;
}

FERRY_INTERPOSE void *memalign(size_t Alignment, size_t Size) noexcept {
  return allocate(Size,
                  [&](size_t Asked) { return Next.Memalign(Alignment, Asked); },
                  {__builtin_return_address(0), Alignment});
}

FERRY_INTERPOSE void *aligned_alloc(size_t Alignment, size_t Size) noexcept {
  return allocate(Size,
                  [&](size_t Asked) {
                    // An allocator may insist on a multiple of the alignment.
                    if (Asked != Size && Alignment && Size % Alignment == 0)
                      Asked = std::max(Asked, alignUp(Asked, Alignment));
                    return Next.AlignedAlloc(Alignment, Asked);
                  },
                  {__builtin_return_address(0), Alignment});
}

FERRY_INTERPOSE int posix_memalign(void **Result, size_t Alignment,
                                   size_t Size) noexcept {
  if (Alignment < sizeof(void *) || Alignment & (Alignment - 1))
    return EINVAL;
  int Error = ENOMEM;
  void *Block = allocate(Size,
                         [&](size_t Asked) {
                           void *Made = nullptr;
                           Error = Next.PosixMemalign(&Made, Alignment, Asked);
                           return Error ? nullptr : Made;
                         },
                         {__builtin_return_address(0), Alignment});
  if (!Block)
    return Error;
  *Result = Block;
  return 0;
}

FERRY_INTERPOSE size_t malloc_usable_size(void *Block) noexcept {
  if (isEarly(Block))
    return earlySize(Block);
  if (!Block || !resolveNext())
    return 0;
  size_t Size = Next.UsableSize(Block);
  HostExtent Known;
  if (ThisThread.InAllocator || !ferry_heap_find_block(Block, &Known))
    return Size;
  // The block's end must stay out of the granule where the next block starts.
  if (!Next.AllocatorIsGlibc && Size >= GranuleSize)
    Size = alignDown(Size, GranuleSize) - 1;
  // A large block has only whole pages, and a guard covers what was asked for.
  if (getsOwnPages(Size))
    return sizeOfBlock(addressOf(Block)).value_or(Size);
  growBlock(addressOf(Block), Size);
  return Size;
}

} // extern "C"
