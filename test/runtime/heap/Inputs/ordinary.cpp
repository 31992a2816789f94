// Allocates in many ways, and says whether libferry_heap saw it. If it did not,
// the program must still run as it would without the library.
#include "extents.h"
#include <cstring>
#include <malloc.h>
#include <memory>
#include <thread>

struct alignas(64) Wide {
  char Bytes[64];
};

static void work() {
  bool Seen = !ferry_heap_problem();
  for (size_t Size : {1, 8, 16, 32, 48, 4090, 4096, 100000}) {
    auto *Text = static_cast<char *>(calloc(Size, 1));
    auto Array = std::make_unique<char[]>(Size);
    auto Aligned = std::make_unique<Wide>();
    EXPECT(isBlock(Text, Size) == Seen && isBlock(Array.get(), Size) == Seen);
    EXPECT(isBlock(Aligned.get(), 64) == Seen);
    *Text = 'x';
    Text = static_cast<char *>(reallocarray(Text, 2, Size));
    EXPECT(*Text == 'x' && isBlock(Text, 2 * Size) == Seen);
    EXPECT(isBlock(Text, malloc_usable_size(Text)) == Seen);
    free(Text);
    EXPECT(Seen ? isFreed(Text + Size) : isUnknown(Text));
  }
  char *Pages = mapPages(1);
  EXPECT(find(Pages).isLive() == Seen && munmap(Pages, Page) == 0);
}

int main() {
  work();
  std::thread(work).join();
  EXPECT(succeedsInChild(work));
  std::puts(ferry_heap_problem() ? "bypassed" : "seen");
}
