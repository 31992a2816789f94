//===- DerivedHooks.cpp - new, delete, and variants of malloc -------------===//
//
// These are defined only so that an allocator's own versions, which bypass
// malloc, are not used. Each calls the function that the standard or glibc
// defines it by, through the dynamic linker. So they also suit a program that
// replaces some of them, and a process whose malloc is not this library's.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/LargeBlocks.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <cstdlib>
#include <malloc.h>
#include <new>

using namespace ferry::heap;
using std::align_val_t;
using std::nothrow_t;

extern "C" {

FERRY_INTERPOSE void *reallocarray(void *Old, size_t Count,
                                   size_t Each) noexcept {
  size_t Size;
  if (!__builtin_mul_overflow(Count, Each, &Size))
    return realloc(Old, Size);
  errno = ENOMEM;
  return nullptr;
}

FERRY_INTERPOSE void *valloc(size_t Size) noexcept {
  return memalign(PageSize, Size);
}

FERRY_INTERPOSE void *pvalloc(size_t Size) noexcept {
  // A size that could wrap around is left as it is, and fails.
  return memalign(PageSize,
                  Size < AddressLimit ? alignUp(Size, PageSize) : Size);
}

FERRY_INTERPOSE void free_sized(void *Block, size_t) noexcept { free(Block); }

FERRY_INTERPOSE void free_aligned_sized(void *Block, size_t, size_t) noexcept {
  free(Block);
}

} // extern "C"

[[gnu::cold]] static void callNewHandler() {
  std::new_handler Handler = std::get_new_handler();
  if (!Handler)
    throw std::bad_alloc();
  Handler();
}

/// Scratch memory goes back only to the code that has had it before.
[[gnu::noinline]] static void *mallocFor(const void *Caller, size_t Size) {
  ScopedValue Telling(ThisThread.CallerOfNew, Caller);
  return malloc(Size);
}

template <typename Function> static void *nullOnThrow(Function New) noexcept {
  try {
    return New();
  } catch (...) {
    return nullptr;
  }
}

FERRY_INTERPOSE void *operator new(size_t Size) {
  for (;; callNewHandler())
    if (void *Block = getsOwnPages(Size)
                          ? mallocFor(__builtin_return_address(0), Size)
                          : malloc(Size))
      return Block;
}
FERRY_INTERPOSE void *operator new(size_t Size, align_val_t Alignment) {
  size_t Unit = alignUp(size_t(Alignment), sizeof(void *));
  for (;; callNewHandler())
    if (void *Block; posix_memalign(&Block, Unit, Size) == 0)
      return Block;
}
FERRY_INTERPOSE void *operator new[](size_t Size) { return operator new(Size); }
FERRY_INTERPOSE void *operator new[](size_t Size, align_val_t Alignment) {
  return operator new(Size, Alignment);
}

FERRY_INTERPOSE void *operator new(size_t Size, const nothrow_t &) noexcept {
  return nullOnThrow([&] { return operator new(Size); });
}
FERRY_INTERPOSE void *operator new[](size_t Size, const nothrow_t &) noexcept {
  return nullOnThrow([&] { return operator new[](Size); });
}
FERRY_INTERPOSE void *operator new(size_t Size, align_val_t Alignment,
                                   const nothrow_t &) noexcept {
  return nullOnThrow([&] { return operator new(Size, Alignment); });
}
FERRY_INTERPOSE void *operator new[](size_t Size, align_val_t Alignment,
                                     const nothrow_t &) noexcept {
  return nullOnThrow([&] { return operator new[](Size, Alignment); });
}

FERRY_INTERPOSE void operator delete(void *Block) noexcept { free(Block); }
FERRY_INTERPOSE void operator delete(void *Block, size_t) noexcept {
  operator delete(Block);
}
FERRY_INTERPOSE void operator delete(void *Block, const nothrow_t &) noexcept {
  operator delete(Block);
}
FERRY_INTERPOSE void operator delete[](void *Block) noexcept {
  operator delete(Block);
}
FERRY_INTERPOSE void operator delete[](void *Block, size_t) noexcept {
  operator delete[](Block);
}
FERRY_INTERPOSE void operator delete[](void *Block,
                                       const nothrow_t &) noexcept {
  operator delete[](Block);
}

FERRY_INTERPOSE void operator delete(void *Block, align_val_t) noexcept {
  free(Block);
}
FERRY_INTERPOSE void operator delete(void *Block, size_t,
                                     align_val_t Alignment) noexcept {
  operator delete(Block, Alignment);
}
FERRY_INTERPOSE void operator delete(void *Block, align_val_t Alignment,
                                     const nothrow_t &) noexcept {
  operator delete(Block, Alignment);
}
FERRY_INTERPOSE void operator delete[](void *Block,
                                       align_val_t Alignment) noexcept {
  operator delete(Block, Alignment);
}
FERRY_INTERPOSE void operator delete[](void *Block, size_t,
                                       align_val_t Alignment) noexcept {
  operator delete[](Block, Alignment);
}
FERRY_INTERPOSE void operator delete[](void *Block, align_val_t Alignment,
                                       const nothrow_t &) noexcept {
  operator delete[](Block, Alignment);
}
