// The host's memory, as generated programs get it. It is compiled once, and
// linked with each batch.
#include "heap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

void *freshBlock(Storage From, size_t Size) {
  void *Block = nullptr;
  switch (From) {
  case Storage::Malloc:
    return std::malloc(Size);
  case Storage::Calloc:
    return std::calloc(1, Size);
  case Storage::Realloc:
    return std::realloc(std::malloc(Size / 2 + 1), Size);
  case Storage::New:
    return operator new(Size);
  case Storage::AlignedNew:
    return operator new(Size, std::align_val_t(256));
  case Storage::Memalign:
    return posix_memalign(&Block, 64, Size) ? nullptr : Block;
  case Storage::Mmap:
    return mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  return Block;
}

Sum staleWord(Random &R) {
  static void *Live = std::calloc(3, sizeof(Sum));
  switch (R.next() % 4) {
  case 0:
    return Sum(Live);
  case 1:
    return 0x1234560;
  default:
    // Later blocks take this address, so it may come to point to another type.
    void *volatile Block = std::malloc(8 + R.next() % 200);
    Sum Address = Sum(Block);
    std::free(Block);
    return Address;
  }
}

} // namespace

void *staleBlock(Random &R, Storage From, size_t Size) {
  auto *Block = static_cast<char *>(freshBlock(From, Size));
  for (size_t At = 0; At < Size; At += sizeof(Sum)) {
    Sum Word = staleWord(R);
    std::memcpy(Block + At, &Word, std::min(sizeof Word, Size - At));
  }
  return Block;
}

void *mappedFile() {
  int File = open("/proc/self/exe", O_RDONLY);
  void *Start = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE, File, 0);
  close(File);
  return Start;
}

Sum hostOnly() { return getpid() > 0; }
