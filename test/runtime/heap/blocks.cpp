// Each allocation function gives a block of exactly the size that was asked.
// RUN: %{heap} %s -o %t && %t
#include "extents.h"
#include <cerrno>
#include <cstring>
#include <malloc.h>
#include <new>
#include <thread>
#include <vector>

static char *allocate(size_t Size) { return static_cast<char *>(malloc(Size)); }

#define CHECK_PAIR(Size, Allocate, Release)                                    \
  do {                                                                         \
    void *P = Allocate;                                                        \
    EXPECT(isBlock(P, Size));                                                  \
    Release;                                                                   \
    EXPECT(isFreed(P) && isFreed(static_cast<char *>(P) + (Size) / 2));        \
  } while (false)

static void *posixMemalign(size_t Alignment, size_t Size) {
  void *Block = nullptr;
  EXPECT(posix_memalign(&Block, Alignment, Size) == 0);
  return Block;
}

static void eachFunction(size_t N) {
  CHECK_PAIR(N, malloc(N), free(P));
  CHECK_PAIR(3 * N, calloc(3, N), free(P));
  CHECK_PAIR(N, realloc(nullptr, N), free(P));
  CHECK_PAIR(N + 1, realloc(malloc(7), N + 1), free(P));
  CHECK_PAIR(2 * N, reallocarray(nullptr, 2, N), free(P));
  CHECK_PAIR(N, memalign(256, N), free(P));
  CHECK_PAIR(N, posixMemalign(8, N), free(P));
  CHECK_PAIR(64 * N, aligned_alloc(64, 64 * N), free(P));
  CHECK_PAIR(N, valloc(N), free(P));
  CHECK_PAIR((N + Page - 1) / Page * Page, pvalloc(N), free(P));

  using std::nothrow;
  std::align_val_t A{128};
  CHECK_PAIR(N, operator new(N), operator delete(P));
  CHECK_PAIR(N, operator new(N), operator delete(P, N));
  CHECK_PAIR(N, operator new(N, nothrow), operator delete(P, nothrow));
  CHECK_PAIR(N, operator new(N, A), operator delete(P, A));
  CHECK_PAIR(N, operator new(N, A), operator delete(P, N, A));
  CHECK_PAIR(N, operator new(N, A, nothrow), operator delete(P, A, nothrow));
  CHECK_PAIR(N, operator new[](N), operator delete[](P));
  CHECK_PAIR(N, operator new[](N), operator delete[](P, N));
  CHECK_PAIR(N, operator new[](N, nothrow), operator delete[](P, nothrow));
  CHECK_PAIR(N, operator new[](N, A), operator delete[](P, A));
  CHECK_PAIR(N, operator new[](N, A), operator delete[](P, N, A));
  CHECK_PAIR(
      N, operator new[](N, A, nothrow), operator delete[](P, A, nothrow));
}

static void eachOffset(size_t Size) {
  char *Lower = allocate(Size), *Block = allocate(Size);
  char *Upper = allocate(Size);
  for (size_t Offset = 0; Offset < Size; Offset += 1 + Size / 700)
    EXPECT(is(find(Block + Offset), Extent::Block, Block, Size));
  EXPECT(isBlock(Lower, Size) && isBlock(Block, Size) && isBlock(Upper, Size));
  EXPECT(find(Block + Size + 1).Begin != Block);
  free(Block);
  for (size_t Offset = 0; Offset < Size; Offset += 1 + Size / 7)
    EXPECT(isFreed(Block + Offset));
  free(Lower);
  free(Upper);
}

static void failures() {
  constexpr size_t Huge = size_t(1) << 60;
  char *Kept = allocate(40);
  errno = 0;
  EXPECT(!malloc(Huge) && errno == ENOMEM && !malloc(SIZE_MAX));
  EXPECT(!calloc(Huge, Huge) && !pvalloc(SIZE_MAX));
  EXPECT(!realloc(Kept, Huge) && !reallocarray(Kept, Huge, Huge));
  EXPECT(isBlock(Kept, 40));
  void *Untouched = Kept;
  EXPECT(posix_memalign(&Untouched, 24, 8) == EINVAL && Untouched == Kept);
  free(nullptr);

  static int Calls;
  std::set_new_handler([] {
    if (++Calls == 3)
      std::set_new_handler(nullptr);
  });
  try {
    operator delete(operator new(Huge));
    EXPECT(false);
  } catch (const std::bad_alloc &) {
    EXPECT(Calls == 3);
  }
  EXPECT(!operator new[](Huge, std::align_val_t{64}, std::nothrow));
}

static void slack() {
  for (size_t Size : {1, 30, 4090, 5000, 1 << 20}) {
    char *Block = allocate(Size), *Neighbor = allocate(Size);
    size_t Usable = malloc_usable_size(Block);
    EXPECT(Usable >= Size && isBlock(Block, Usable) && isBlock(Neighbor, Size));
    free(Block);
    EXPECT(isFreed(Block));
  }
}

static void ignoring() {
  for (size_t Size : {24, 5000, 40 << 20}) {
    char *Recorded = allocate(Size), *Dangling = allocate(Size);
    free(Dangling);
    EXPECT(!ferry_heap_ignore(true));
    char *Ignored = allocate(Size);
    EXPECT(!find(Ignored).isLive() && isFreed(Dangling));
    EXPECT(isBlock(Recorded, Size));
    free(Recorded);
    EXPECT(isFreed(Recorded));
    std::thread([&] { CHECK_PAIR(Size, malloc(Size), free(P)); }).join();
    EXPECT(ferry_heap_ignore(false));
    free(Ignored);
    CHECK_PAIR(Size, malloc(Size), free(P));
  }
}

/// The table is divided at each 64 MiB, and blocks lie across those lines.
static void manyBlocks() {
  std::vector<char *> Blocks(36000);
  for (char *&Block : Blocks)
    Block = allocate(4001);
  for (char *Block : Blocks)
    EXPECT(isBlock(Block, 4001));
  for (char *Block : Blocks)
    free(Block);
  for (char *Block : Blocks)
    EXPECT(isFreed(Block + 4000));
}

static char *Early;
static void allocateEarly() { Early = allocate(33); }
[[gnu::section(".preinit_array"),
  gnu::used]] static void (*BeforeConstructors)() = allocateEarly;

int main() {
  EXPECT(!ferry_heap_problem() && isBlock(Early, 33));
  EXPECT(isBlock(strdup("from libc"), 10));
  for (size_t Size : {0, 1, 16, 24, 128, 4095, 4096, 200000})
    eachFunction(Size);
  for (size_t Size = 0; Size < 4200; Size += Size < 300 ? 1 : 13)
    eachOffset(Size);
  for (size_t Size = Page; Size <= 1 << 30; Size *= 4)
    for (size_t Near : {Size - 16, Size - 1, Size})
      eachOffset(Near);
  failures();
  slack();
  ignoring();
  manyBlocks();
  for (uintptr_t Bits : {0UL, 1UL, 1UL << 46, (1UL << 47) - 1, 1UL << 47, ~0UL})
    EXPECT(isUnknown(reinterpret_cast<void *>(Bits)));
}
