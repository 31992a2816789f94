// What the tests of libferry_heap share. A test fails by exiting with 1.
#pragma once
#include "runtime/format/HostExtent.h"
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(...)                                                            \
  ((__VA_ARGS__) ? void()                                                      \
                 : (std::fprintf(stderr, "%s:%d: expected %s\n", __FILE__,     \
                                 __LINE__, #__VA_ARGS__),                      \
                    std::_Exit(1)))

using Extent = ferry::format::HostExtent;
constexpr size_t Page = 4096;

/// Looks a pointer up as the runtime does.
[[gnu::noinline]] inline Extent find(const void *Pointer) {
  Extent Found;
  if (!ferry_heap_find_block(Pointer, &Found))
    ferry_heap_find_other(Pointer, __builtin_frame_address(0), &Found);
  return Found;
}

inline bool isFreed(const void *Pointer) {
  return find(Pointer).Kind == Extent::Freed;
}
inline bool isUnknown(const void *Pointer) {
  return find(Pointer).Kind == Extent::Unknown;
}
inline size_t sizeOf(Extent Found) { return Found.End - Found.Begin; }

inline bool is(Extent Found, Extent::Origin Kind, const void *Begin,
               size_t Size) {
  return Found.Kind == Kind && Found.Begin == Begin && sizeOf(Found) == Size;
}

/// Whether the start, the middle and the end of an object each lead to an
/// extent that has all of it.
inline bool isCovered(Extent::Origin Kind, const void *Object, size_t Size) {
  auto *Begin = static_cast<const char *>(Object);
  for (size_t Offset : {size_t(0), Size / 2, Size}) {
    Extent Found = find(Begin + Offset);
    if (Found.Kind != Kind || Found.Begin > Begin || Found.End < Begin + Size)
      return false;
  }
  return true;
}

inline bool isBlock(const void *Block, size_t Size) {
  for (size_t Offset : {size_t(0), Size / 2, Size})
    if (!is(find(static_cast<const char *>(Block) + Offset), Extent::Block,
            Block, Size))
      return false;
  return true;
}

inline char *mapPages(size_t Count, int Protection = PROT_READ | PROT_WRITE,
                      void *At = nullptr, int Flags = 0) {
  void *Pages = mmap(At, Count * Page, Protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | Flags, -1, 0);
  EXPECT(Pages != MAP_FAILED);
  return static_cast<char *>(Pages);
}

template <class Body> bool succeedsInChild(Body Run) {
  pid_t Child = fork();
  if (Child == 0) {
    alarm(60);
    Run();
    std::_Exit(0);
  }
  int Status = -1;
  return waitpid(Child, &Status, 0) == Child && Status == 0;
}
