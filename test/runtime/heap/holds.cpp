// What is freed during a hold is Freed at once, but is given back only later.
// RUN: %{heap} %s -o %t && %t
#include "extents.h"
#include <atomic>
#include <cerrno>
#include <malloc.h>
#include <thread>

using ferry::format::HoldMemory;
constexpr int ReadWrite = PROT_READ | PROT_WRITE;
/// glibc gives a block of this size a mapping of its own.
constexpr size_t Huge = 40 << 20;

static char *allocate(size_t Size) { return static_cast<char *>(malloc(Size)); }
static void *pageOf(char *At) { return At - uintptr_t(At) % Page; }
static bool isMapped(char *At) { return msync(pageOf(At), 1, MS_ASYNC) == 0; }
static bool isKept(char *At) { return isFreed(At) && isMapped(At); }

static void largeBlocks() {
  char *Freed = allocate(Huge), *Moved = allocate(Huge);
  Moved[9999] = 'x';
  {
    HoldMemory Outer;
    {
      HoldMemory Inner;
      std::thread([&] { free(Freed); }).join();
    }
    EXPECT(!realloc(Moved, size_t(1) << 60) && isBlock(Moved, Huge));
    auto *New = static_cast<char *>(realloc(Moved, 10000));
    EXPECT(isBlock(New, 10000) && New[9999] == 'x');
    EXPECT(isKept(Freed + Huge - 1) && isKept(Moved + Huge - 1));
  }
  EXPECT(!isMapped(Freed + Huge - 1) && !isMapped(Moved + Huge - 1));
}

static void smallBlocks() {
  for (bool Ascending : {true, false}) {
    static char *Blocks[4000];
    for (char *&Block : Blocks)
      Block = allocate(2000);
    {
      HoldMemory Hold;
      for (int I = 0; I < 4000; ++I)
        free(Blocks[Ascending ? I : 3999 - I]);
      for (char *Block : Blocks)
        EXPECT(isMapped(Block + 1999));
    }
    EXPECT(!isMapped(Blocks[3999]));
  }
  auto *Shrunk = static_cast<char *>(realloc(malloc(Huge), 100));
  HoldMemory Hold;
  free(Shrunk);
  EXPECT(isKept(Shrunk));
}

static void mappings() {
  char *P = mapPages(8);
  mprotect(P + 7 * Page, Page, PROT_NONE);
  {
    HoldMemory Hold;
    EXPECT(munmap(P + 1, Page) != 0 && errno == EINVAL);
    EXPECT(munmap(P + Page, 7 * Page) == 0 && munmap(P + Page, Page) == 0);
    EXPECT(isKept(P + Page) && isKept(P + 6 * Page) && !isMapped(P + 7 * Page));
    EXPECT(mremap(P, Page, 2 * Page, 0) == P);
    *mapPages(1, ReadWrite, P + 3 * Page, MAP_FIXED) = 'a';
    *mapPages(1, ReadWrite, P + 4 * Page, MAP_FIXED_NOREPLACE) = 'b';
    *mapPages(2, ReadWrite, P + 6 * Page, MAP_FIXED_NOREPLACE) = 'c';
  }
  EXPECT(P[Page] == 0 && P[3 * Page] == 'a' && P[4 * Page] == 'b');
  EXPECT(P[6 * Page] == 'c');
  EXPECT(is(find(P + 3 * Page), Extent::Mapping, P + 3 * Page, Page));
  EXPECT(!isMapped(P + 2 * Page) && !isMapped(P + 5 * Page));
}

/// Holds memory on another thread for as long as it lives.
class OtherHolder {
public:
  OtherHolder() {
    while (Step != 1)
      usleep(100);
  }
  ~OtherHolder() {
    Step = 2;
    Thread.join();
  }

private:
  std::atomic<int> Step = 0;
  std::thread Thread{[this] {
    HoldMemory Hold;
    for (Step = 1; Step != 2;)
      usleep(100);
  }};
};

static void overlappingHolds() {
  size_t Before = mallinfo2().hblkhd;
  auto *Older = new OtherHolder;
  for (int Round = 0; Round < 30; ++Round) {
    auto *Newer = new OtherHolder;
    char *Block = allocate(Huge);
    free(Block);
    delete Older;
    EXPECT(isKept(Block) && mallinfo2().hblkhd < Before + 4 * Huge);
    Older = Newer;
  }
  delete Older;
  EXPECT(mallinfo2().hblkhd == Before);
}

static void longHold() {
  HoldMemory Hold;
  free(malloc(Huge));
  char *Block = allocate(Huge);
  Block[Huge / 2] = 1;
  free(Block);
  EXPECT(Block[Huge / 2] == 0);
}

static void forking() {
  OtherHolder Other;
  char *Block = allocate(Huge);
  EXPECT(succeedsInChild([&] {
    free(Block);
    EXPECT(!isMapped(Block));
  }));
  HoldMemory Hold;
  EXPECT(succeedsInChild([&] {
    free(Block);
    EXPECT(isKept(Block));
    ferry_heap_hold(false);
    EXPECT(!isMapped(Block));
  }));
}

/// Two threads read whatever a stale pointer leads to, as launches do.
static void racing() {
  std::atomic<char *> Stale = nullptr;
  std::atomic<bool> Stop = false;
  auto Read = [&] {
    while (!Stop) {
      HoldMemory Hold;
      Extent Found = find(Stale);
      if (Found.Kind != Extent::Block && Found.Kind != Extent::Mapping)
        continue;
      std::this_thread::yield();
      [[maybe_unused]] volatile char Last = Found.End[-1];
    }
  };
  std::thread First(Read), Second(Read);
  for (int Round = 0; Round < 2000; ++Round) {
    char *Block = Stale = allocate(Huge);
    free(Round % 2 ? Block : realloc(Block, Page));
    munmap(Stale = mapPages(4), 4 * Page);
    if (Round % 200 == 0)
      EXPECT(succeedsInChild(largeBlocks));
  }
  Stop = true;
  First.join();
  Second.join();
}

int main() {
  smallBlocks();
  largeBlocks();
  mappings();
  overlappingHolds();
  longHold();
  forking();
  racing();
}
