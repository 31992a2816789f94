//===- NextLibrary.h - The functions that are interposed --------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_NEXTLIBRARY_H
#define FERRY_RUNTIME_HEAP_NEXTLIBRARY_H

#include "runtime/heap/System.h"

#include <csignal>
#include <pthread.h>
#include <sys/types.h>

namespace ferry::heap {

/// The definitions that the program would call without this library.
struct NextLibrary {
  void *(*Malloc)(size_t) noexcept;
  void (*Free)(void *) noexcept;
  void *(*Calloc)(size_t, size_t);
  void *(*Realloc)(void *, size_t);
  void *(*Memalign)(size_t, size_t);
  void *(*AlignedAlloc)(size_t, size_t);
  int (*PosixMemalign)(void **, size_t, size_t);
  size_t (*UsableSize)(void *);
  void *(*Mmap)(void *, size_t, int, int, int, off_t);
  int (*Munmap)(void *, size_t);
  void *(*Mremap)(void *, size_t, size_t, int, ...);
  int (*Mprotect)(void *, size_t, int);
  int (*Madvise)(void *, size_t, int);
  int (*Sigaction)(int, const struct sigaction *, struct sigaction *);
  sighandler_t (*Signal)(int, sighandler_t);
  int (*PthreadSigmask)(int, const sigset_t *, sigset_t *);
  int (*PthreadCreate)(pthread_t *, const pthread_attr_t *, void *(*)(void *),
                       void *);

  bool AllocatorIsGlibc;
  /// The code of the shared library that defines Malloc.
  Range AllocatorCode;
  /// The program break before the first allocation.
  Address FirstBreak;
};

[[gnu::visibility("hidden")]] extern NextLibrary Next;
[[gnu::visibility("hidden")]] extern std::atomic<bool> NextIsResolved;

bool resolveNextSlowly();
/// Fills Next, once. \returns false in a call that the lookup itself has made.
inline bool resolveNext() {
  return NextIsResolved.load(std::memory_order_acquire) || resolveNextSlowly();
}

/// Whether the next allocator has made the call that returns to \p Caller.
bool isAllocatorCall(const void *Caller);

/// Serves the allocations that dlsym makes while Next is being filled. They are
/// zeroed and never reused.
void *allocateEarly(size_t Size);
bool isEarly(const void *Block);
size_t earlySize(const void *Block);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_NEXTLIBRARY_H
