// An extent stops at a guard page inside a block, a variable or a frame.
// RUN: %{heap} %s -o %t && %t
#include "extents.h"
#include <sys/syscall.h>

constexpr int ReadWrite = PROT_READ | PROT_WRITE;

/// \p P has at least eight pages.
static void check(char *P, Extent::Origin Kind) {
  mprotect(P + 2 * Page, Page, PROT_NONE);
  mprotect(P + 5 * Page, Page, PROT_NONE);
  EXPECT(isCovered(Kind, P, 2 * Page) && find(P + 1).End == P + 2 * Page);
  EXPECT(isUnknown(P + 2 * Page + 1) && isUnknown(P + 3 * Page - 1));
  for (size_t Pages : {3, 4, 5})
    EXPECT(is(find(P + Pages * Page), Kind, P + 3 * Page, 2 * Page));
  EXPECT(find(P + 7 * Page).Begin == P + 6 * Page);

  mprotect(P + 3 * Page, Page, PROT_READ);
  EXPECT(!find(P + 3 * Page).Writable);
  EXPECT(find(P + 1).Writable && find(P + 7 * Page).Writable);
  mprotect(P, 8 * Page, ReadWrite);
  EXPECT(isCovered(Kind, P, 8 * Page) && find(P + 3 * Page).Writable);
}

alignas(Page) static char Variable[8 * Page];

int main() {
  for (size_t Size : {8 * Page, size_t(200) << 20}) {
    auto *Block = static_cast<char *>(aligned_alloc(Page, Size));
    check(Block, Extent::Block);
    mprotect(Block + Size - Page, Page, PROT_NONE);
    EXPECT(isBlock(Block, Size - Page) && isUnknown(Block + Size));
    mprotect(Block + Size - Page, Page, ReadWrite);
  }
  check(Variable, Extent::Static);
  alignas(Page) char Local[8 * Page];
  check(Local, Extent::Stack);

  // A guard ends with its block, though the next may get the same address.
  for (int Round = 0; Round < 3; ++Round) {
    auto *Block = static_cast<char *>(aligned_alloc(Page, 64 << 20));
    EXPECT(isBlock(Block, 64 << 20));
    mprotect(Block + Page, Page, PROT_NONE);
    free(Block);
    EXPECT(isFreed(Block + Page + 1));
  }

  // The loader can replace protected pages without a call that the library sees.
  mprotect(Variable + Page, Page, PROT_NONE);
  syscall(SYS_mprotect, Variable + Page, Page, long(ReadWrite));
  EXPECT(isCovered(Extent::Static, Variable, sizeof Variable));
  EXPECT(find(Variable + 1).Writable);
}
