// An allocator with the habits that glibc's lacks. It maps its arena with mmap,
// puts blocks end to end at multiples of 8, calls its own exported functions,
// and has an operator new that bypasses malloc. It never reuses memory.
#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <sys/mman.h>

constexpr size_t ArenaSize = size_t(1) << 30;
static char *Arena;
static uint32_t *Sizes;
static std::atomic<size_t> Used;

static void *mapArena() {
  return mmap(nullptr, ArenaSize, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static uint32_t &sizeOf(void *Block) {
  return Sizes[(static_cast<char *>(Block) - Arena) / 8];
}

static void *take(size_t Size, size_t Alignment = 8) {
  if (!Arena) {
    Arena = static_cast<char *>(mapArena()) + 8;
    Sizes = static_cast<uint32_t *>(mapArena());
  }
  Size = std::max<size_t>(8, (Size + 7) & -8);
  char *Block = Arena + Used.fetch_add(Size + Alignment - 8);
  Block += -reinterpret_cast<uintptr_t>(Block) % Alignment;
  sizeOf(Block) = Size;
  return Block;
}

extern "C" {
void *malloc(size_t Size) { return take(Size); }
void free(void *) {}
void *calloc(size_t Count, size_t Each) { return malloc(Count * Each); }
void *realloc(void *Old, size_t Size) {
  void *New = malloc(Size);
  return Old ? memcpy(New, Old, std::min<size_t>(Size, sizeOf(Old))) : New;
}
void *memalign(size_t Alignment, size_t Size) { return take(Size, Alignment); }
int posix_memalign(void **Block, size_t Alignment, size_t Size) {
  *Block = memalign(Alignment, Size);
  return 0;
}
size_t malloc_usable_size(void *Block) { return sizeOf(Block); }
}

void *operator new(size_t Size) { return take(Size); }
void operator delete(void *) noexcept {}
