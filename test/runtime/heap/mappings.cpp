// The extent of an anonymous mapping follows each call that changes it.
// RUN: %{heap} %s -o %t && %t
// RUN: %{heap} -D_FILE_OFFSET_BITS=64 %s -o %t && %t
#include "extents.h"
#include <fcntl.h>
#include <sys/syscall.h>

static bool isMapping(char *Begin, size_t Pages, bool Writable = true) {
  size_t Size = Pages * Page;
  for (size_t Offset : {size_t(0), Size / 2, Size - 1}) {
    Extent Found = find(Begin + Offset);
    if (!is(Found, Extent::Mapping, Begin, Size) || Found.Writable != Writable)
      return false;
  }
  return true;
}

static void protection() {
  char *P = mapPages(8, PROT_NONE);
  EXPECT(isUnknown(P + 1) && isUnknown(P + 5 * Page));
  mprotect(P + Page, 2 * Page, PROT_READ | PROT_WRITE);
  EXPECT(isMapping(P + Page, 2) && isUnknown(P + 3 * Page + 1));
  EXPECT(isCovered(Extent::Mapping, P + Page, 2 * Page));
  mprotect(P + 3 * Page, Page, PROT_READ);
  EXPECT(isMapping(P + Page, 3, /*Writable=*/false));
  mprotect(P, 8 * Page, PROT_READ | PROT_WRITE);
  EXPECT(mprotect(P + 1, Page, PROT_NONE) != 0 && isMapping(P, 8));
  mprotect(P + 4 * Page, Page, PROT_NONE);
  EXPECT(isMapping(P, 4) && isMapping(P + 5 * Page, 3));
}

static void unmapping() {
  char *P = mapPages(8);
  EXPECT(munmap(P + 1, Page) != 0 && isMapping(P, 8));
  munmap(P + 2 * Page, 2 * Page);
  EXPECT(isMapping(P, 2) && isMapping(P + 4 * Page, 4));
  EXPECT(isFreed(P + 2 * Page) && isFreed(P + 3 * Page));

  // A mapping in the hole stays apart from its neighbors.
  char *Hole = mapPages(2, PROT_READ | PROT_WRITE, P + 2 * Page, MAP_FIXED);
  EXPECT(isMapping(P, 2) && isMapping(Hole, 2) && isMapping(P + 4 * Page, 4));
  munmap(P, 8 * Page);
  EXPECT(isFreed(P + 1) && isFreed(Hole));

  syscall(SYS_mmap, P, Page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
          -1, 0);
  EXPECT(isUnknown(P + 1));
  ferry::format::IgnoreAllocations Ignore;
  mapPages(2, PROT_READ, Hole, MAP_FIXED);
  EXPECT(isFreed(Hole) && !find(mapPages(1) + 1).isLive());
}

static void remapping() {
  char *P = mapPages(4);
  EXPECT(mremap(P, 4 * Page, 2 * Page, 0) == P);
  EXPECT(isMapping(P, 2) && isFreed(P + 3 * Page));
  EXPECT(mremap(P, 2 * Page, 3 * Page, 0) == P && isMapping(P, 3));
  mapPages(1, PROT_NONE, P + 3 * Page, MAP_FIXED);
  EXPECT(mremap(P, 3 * Page, 9 * Page, 0) == MAP_FAILED && isMapping(P, 3));
  auto *Moved = (char *)mremap(P, 3 * Page, 900 * Page, MREMAP_MAYMOVE);
  EXPECT(isMapping(Moved, 900) && isFreed(P + 1));
}

static void unknownKinds(const char *File) {
  auto *Mapped = (char *)mmap(nullptr, Page, PROT_READ, MAP_PRIVATE,
                              open(File, O_RDONLY), 0);
  EXPECT(Mapped != MAP_FAILED && isUnknown(Mapped));

  // The CUDA driver reserves addresses, and later maps parts of them.
  char *Reserved = mapPages(4, PROT_NONE);
  mapPages(2, PROT_READ | PROT_WRITE, Reserved + Page, MAP_FIXED);
  EXPECT(isUnknown(Reserved + Page) && isUnknown(Reserved + 2 * Page));

  // A reservation may also take the place of a freed block.
  auto *Block = (char *)malloc(64 << 20);
  free(Block);
  char *Inside = Block - (uintptr_t)Block % Page + Page;
  EXPECT(isFreed(Inside));
  mapPages(1, PROT_NONE, Inside, MAP_FIXED);
  EXPECT(isUnknown(Inside));
}

int main(int, char **Arguments) {
  auto *Shared = (char *)mmap(nullptr, 5000, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  EXPECT(isMapping(Shared, 2) && isCovered(Extent::Mapping, Shared, 5000));
  protection();
  unmapping();
  remapping();
  unknownKinds(Arguments[0]);
  EXPECT(isFreed((char *)sbrk(0) - 1));
}
