//===- StartUp.cpp - Whether the library is in effect ---------------------===//

#include "runtime/heap/StartUp.h"
#include "runtime/heap/Holds.h"
#include "runtime/heap/Mappings.h"
#include "runtime/heap/Stacks.h"
#include "runtime/heap/Statics.h"
#include "runtime/heap/ThreadState.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

using namespace ferry::heap;

namespace {
enum class Status { Unchecked, Working, Bypassed };
} // namespace

static std::atomic<Status> Current;
static char Problem[1024];

bool ferry::heap::isKnownBypassed() { return Current == Status::Bypassed; }

/// Trying malloc tells more than its address does. That may be a stub in the
/// program, or a profiler's wrapper that calls this library.
static bool seesAllocations() {
  ferry::format::IgnoreAllocations Record(false);
  ScopedValue Outermost(ThisThread.InAllocator, false);
  void *Block = malloc(1);
  HostExtent Found;
  bool Seen = ferry_heap_find_block(Block, &Found);
  free(Block);
  return Seen;
}

static void refuse(const char *Cause, const char *Culprit, const char *Fix) {
  std::snprintf(Problem, sizeof Problem,
                "libferry_heap cannot see this program's allocations, because "
                "%s%.700s; %s",
                Cause, Culprit, Fix);
}

/// The loaded object that holds \p Code.
static const link_map *objectOf(const void *Code) {
  Dl_info Info;
  void *Object = nullptr;
  if (!dladdr1(Code, &Info, &Object, RTLD_DL_LINKMAP))
    return nullptr;
  return static_cast<const link_map *>(Object);
}

static void explain() {
  static constexpr struct {
    const char *Symbol, *Name;
  } Sanitizers[] = {{"__asan_init", "AddressSanitizer"},
                    {"__tsan_init", "ThreadSanitizer"},
                    {"__msan_init", "MemorySanitizer"},
                    {"__lsan_init", "LeakSanitizer"}};
  for (auto [Symbol, Name] : Sanitizers)
    if (dlsym(RTLD_DEFAULT, Symbol))
      return refuse("malloc is replaced by ", Name,
                    "build without that sanitizer");

  const link_map *Owner = objectOf(dlsym(RTLD_DEFAULT, "malloc"));
  if (!Owner || Owner == objectOf(Problem))
    return refuse(
        "its table stays empty", "",
        "raise ulimit -v, or run without a tool that replaces malloc");
  if (Owner == objectOf(dlsym(RTLD_DEFAULT, "gnu_get_libc_version")))
    return refuse("it was loaded after the C library", "",
                  "link the program itself with heap.cfg, or put "
                  "libferry_heap.so first in LD_PRELOAD");
  if (!*Owner->l_name)
    return refuse("the program defines malloc itself", "",
                  "link its allocator as a shared library");
  refuse("malloc comes from ", Owner->l_name,
         "put libferry_heap.so first in LD_PRELOAD");
}

const char *ferry_heap_problem() {
  // This needs no lock. The first call comes from the constructor below, or
  // from an earlier one, and at the latest before pthread_create starts a
  // thread.
  if (Current == Status::Unchecked) {
    bool Works = seesAllocations();
    if (!Works)
      explain();
    Current = Works ? Status::Working : Status::Bypassed;
  }
  return isKnownBypassed() ? Problem : nullptr;
}

/// Code that holds the first lock may allocate, and so take the others.
static void beforeFork() {
  staticsLock().beforeFork();
  stacksLock().beforeFork();
  mappingsLock().beforeFork();
  holdsLock().beforeFork();
}

static void afterFork() {
  holdsLock().afterFork();
  mappingsLock().afterFork();
  stacksLock().afterFork();
  staticsLock().afterFork();
}

[[gnu::constructor]] static void startUp() {
  if (const char *Why = ferry_heap_problem()) {
    std::fprintf(stderr, "ferry: %s\n", Why);
    return;
  }
  pthread_atfork(beforeFork, afterFork, [] {
    afterFork();
    endOtherThreads();
    endOtherHolds();
  });
}
