// A pointer to a local variable leads to a part of the stack that holds it.
// RUN: %{heap} -O0 %s -o %t && %t
// RUN: %{heap} -O2 %s -o %t && %t
// RUN: %{heap} -O2 -fno-exceptions -fno-asynchronous-unwind-tables -DNO_UNWINDING %s -o %t && %t
#include "extents.h"
#include <alloca.h>
#include <cstring>
#include <pthread.h>
#include <thread>
#include <ucontext.h>

#define IS_LOCAL(Variable) isCovered(Extent::Stack, &Variable, sizeof Variable)

static void readAll(Extent Found) {
  for (const volatile char *At = Found.Begin; At < Found.End; At += Page)
    (void)*At;
}

struct ByValue {
  char Bytes[100];
};

[[gnu::noinline]] static void inner(ByValue Argument, char *Large,
                                    size_t Size) {
  int Small[4];
  auto *Dynamic = static_cast<char *>(alloca(Size));
  EXPECT(IS_LOCAL(Small) && IS_LOCAL(Argument));
  EXPECT(isCovered(Extent::Stack, Dynamic, Size));
  EXPECT(isCovered(Extent::Stack, Large, 100000));
#ifndef NO_UNWINDING
  EXPECT(sizeOf(find(Small)) < Size + 1000 && sizeOf(find(Large)) < 101000);
#endif
}

[[gnu::noinline]] static void frames() {
  alignas(256) char Large[100000];
  inner({}, Large, 64);
  inner({}, Large, 30000);
}

[[gnu::noinline]] static void escape(char *volatile *Out) {
  char Gone[20000];
  *Out = Gone;
}

static thread_local int PerThread[10];

static void ownThread() {
  frames();
  char *volatile Dangling;
  escape(&Dangling);
  EXPECT(isFreed(Dangling));
  EXPECT(isCovered(Extent::Static, PerThread, sizeof PerThread));
}

static void otherThreads() {
  int OfMain[100];
  void *OfWorker;
  std::thread([&] {
    int Local[100];
    OfWorker = Local;
    ownThread();
    std::thread([&] {
      EXPECT(IS_LOCAL(OfMain) && IS_LOCAL(Local));
      readAll(find(OfMain));
      readAll(find(Local));
      EXPECT(succeedsInChild([&] {
        EXPECT(isFreed(Local));
        frames();
      }));
    }).join();
  }).join();
  EXPECT(isFreed(OfWorker));

  pthread_t Thread;
  auto Exit = [](void *) -> void * {
    int Local;
    pthread_exit(&Local);
  };
  pthread_create(&Thread, nullptr, Exit, nullptr);
  pthread_join(Thread, &OfWorker);
  EXPECT(isFreed(OfWorker));
}

/// A coroutine runs on a mapping, and what main's frames hold is still alive.
static void coroutine() {
  static int *OfMain;
  int Local = 0;
  OfMain = &Local;
  ucontext_t Main, Other;
  getcontext(&Other);
  Other.uc_stack = {mapPages(64), 0, 64 * Page};
  Other.uc_link = &Main;
  auto Body = [] {
    int Own = 0;
    EXPECT(isCovered(Extent::Mapping, &Own, sizeof Own) && IS_LOCAL(*OfMain));
  };
  makecontext(&Other, Body, 0);
  swapcontext(&Main, &Other);
}

int main(int Count, char **Arguments) {
  EXPECT(IS_LOCAL(Count) && IS_LOCAL(*Arguments));
  EXPECT(isCovered(Extent::Stack, *Arguments, strlen(*Arguments) + 1));
  ownThread();
  otherThreads();
  coroutine();
}
