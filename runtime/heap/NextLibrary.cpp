//===- NextLibrary.cpp - The functions that are interposed ----------------===//

#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

using namespace ferry::heap;

NextLibrary ferry::heap::Next;
std::atomic<bool> ferry::heap::NextIsResolved;

template <typename Function>
static void lookUp(Function *&Slot, const char *Name) {
  Slot = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, Name));
}

static int findAllocatorCode(dl_phdr_info *Object, size_t, void *Data) {
  auto &Found = *static_cast<NextLibrary *>(Data);
  for (unsigned I = 0; I < Object->dlpi_phnum; ++I) {
    const Elf64_Phdr &Header = Object->dlpi_phdr[I];
    Address Begin = Object->dlpi_addr + Header.p_vaddr;
    Range Segment = {Begin, Begin + Header.p_memsz};
    if (Header.p_type == PT_LOAD &&
        Segment.contains(reinterpret_cast<Address>(Found.Malloc))) {
      Found.AllocatorCode = Segment;
      return 1;
    }
  }
  return 0;
}

bool ferry::heap::resolveNextSlowly() {
  if (ThisThread.Resolving)
    return false;
  ScopedValue Resolving(ThisThread.Resolving, true);
  ScopedValue KeepError(errno, 0);

  // No lock is held here, because dlsym takes the loader's, whose holder may be
  // waiting in malloc.
  NextLibrary Found = {};
  lookUp(Found.Malloc, "malloc");
  lookUp(Found.Free, "free");
  lookUp(Found.Calloc, "calloc");
  lookUp(Found.Realloc, "realloc");
  lookUp(Found.Memalign, "memalign");
  lookUp(Found.AlignedAlloc, "aligned_alloc");
  lookUp(Found.PosixMemalign, "posix_memalign");
  lookUp(Found.UsableSize, "malloc_usable_size");
  lookUp(Found.Mmap, "mmap");
  lookUp(Found.Munmap, "munmap");
  lookUp(Found.Mremap, "mremap");
  lookUp(Found.Mprotect, "mprotect");
  lookUp(Found.Madvise, "madvise");
  lookUp(Found.Sigaction, "sigaction");
  lookUp(Found.Signal, "signal");
  lookUp(Found.PthreadSigmask, "pthread_sigmask");
  lookUp(Found.PthreadCreate, "pthread_create");
  dl_iterate_phdr(findAllocatorCode, &Found);
  Found.AllocatorIsGlibc = Found.AllocatorCode.contains(
      addressOf(dlsym(RTLD_NEXT, "gnu_get_libc_version")));
  Found.FirstBreak = addressOf(sbrk(0));

  static Lock Publishing;
  Lock::Guard Held(Publishing);
  if (!NextIsResolved.load(std::memory_order_relaxed)) {
    Next = Found;
    NextIsResolved.store(true, std::memory_order_release);
  }
  return true;
}

bool ferry::heap::isAllocatorCall(const void *Caller) {
  return ThisThread.InAllocator ||
         Next.AllocatorCode.contains(addressOf(Caller));
}

// Each early block follows a header that holds its size.
constexpr size_t HeaderSize = alignof(max_align_t);
alignas(HeaderSize) static char EarlyMemory[16384];
static std::atomic<size_t> EarlyUsed;

void *ferry::heap::allocateEarly(size_t Size) {
  if (Size < sizeof EarlyMemory) {
    size_t Needed = HeaderSize + alignUp(Size + 1, HeaderSize);
    size_t Offset = EarlyUsed.fetch_add(Needed);
    if (Offset + Needed <= sizeof EarlyMemory) {
      std::memcpy(EarlyMemory + Offset, &Size, sizeof Size);
      return EarlyMemory + Offset + HeaderSize;
    }
  }
  errno = ENOMEM;
  return nullptr;
}

bool ferry::heap::isEarly(const void *Block) {
  return addressOf(Block) - addressOf(EarlyMemory) < sizeof EarlyMemory;
}

size_t ferry::heap::earlySize(const void *Block) {
  size_t Size;
  std::memcpy(&Size, static_cast<const char *>(Block) - HeaderSize,
              sizeof Size);
  return Size;
}
