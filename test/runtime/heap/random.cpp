// The table agrees with a std::map, while other threads allocate and fork.
// RUN: %{heap} %s -o %t && %t
// With one arena, threads keep getting each other's addresses.
// RUN: env GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0 %t
#include "extents.h"
#include <atomic>
#include <map>
#include <random>
#include <thread>
#include <vector>

static void compare(unsigned Seed, int Steps, bool Alone) {
  std::mt19937_64 Random(Seed);
  auto AnySize = [&] { return Random() % (size_t(2) << Random() % 22); };
  ferry::format::IgnoreAllocations IgnoreTheModel;
  std::map<char *, size_t> Model;
  std::vector<char *> Slots(300);

  for (int Step = 0; Step < Steps; ++Step) {
    char *&Slot = Slots[Random() % Slots.size()];
    char *Old = Slot;
    size_t Size = AnySize();
    Model.erase(Old);
    {
      ferry::format::IgnoreAllocations Record(false);
      if (Random() % 2) {
        Slot = static_cast<char *>(realloc(Old, ++Size));
      } else {
        free(Old);
        Slot = static_cast<char *>(malloc(Size));
      }
    }
    Model[Slot] = Size;
    EXPECT(isBlock(Slot, Size));

    for (char *Near : {Old, Slots[Random() % Slots.size()]}) {
      if (!Near)
        continue;
      char *Probe = Near + AnySize() - Random() % 32;
      auto After = Model.upper_bound(Probe);
      auto [Begin, Length] = *(After == Model.begin() ? After : --After);
      Extent Found;
      if (Begin <= Probe && Probe <= Begin + Length)
        EXPECT(is(find(Probe), Extent::Block, Begin, Length));
      else if (Alone && ferry_heap_find_block(Probe, &Found))
        // It must be a block of the C++ library's, which overlaps none here.
        EXPECT(Found.Begin <= Probe && Probe <= Found.End &&
               Found.Begin != Old && !Model.count((char *)Found.Begin));
    }
  }
  for (auto [Block, Size] : Model)
    free(Block);
}

static int Variable;

static void useEachTable() {
  char *Pages = mapPages(2);
  EXPECT(is(find(Pages + 1), Extent::Mapping, Pages, 2 * Page));
  munmap(Pages, 2 * Page);
  EXPECT(find(&Variable).Kind == Extent::Static);
}

int main() {
  compare(1, 60000, /*Alone=*/true);

  std::atomic<bool> Done = false;
  std::vector<std::thread> Threads;
  for (unsigned Seed = 2; Seed < 6; ++Seed)
    Threads.emplace_back([&, Seed] {
      compare(Seed, 10000, /*Alone=*/false);
      while (!Done)
        useEachTable();
    });
  void *Inherited = malloc(50);
  for (unsigned Seed = 10; Seed < 30; ++Seed)
    EXPECT(succeedsInChild([&] {
      EXPECT(isBlock(Inherited, 50));
      compare(Seed, 100, /*Alone=*/false);
      useEachTable();
    }));
  Done = true;
  for (std::thread &Thread : Threads)
    Thread.join();
}
