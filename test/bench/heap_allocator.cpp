// Prints one figure for heap_allocator.py. Usage: heap_allocator WORK NUMBER
#include "runtime/format/HostExtent.h"
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <sys/resource.h>
#include <thread>
#include <vector>

using ferry::format::HostExtent;

/// The processor time of one step, in nanoseconds. Unlike the time on the
/// clock, it does not depend on whether each thread has a core.
template <class Body> static double timeOf(size_t Steps, Body Run) {
  auto Now = [] {
    timespec Time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
    return Time.tv_sec * 1e9 + Time.tv_nsec;
  };
  double Best = 1e9;
  for (int Round = 0; Round < 5; ++Round) {
    double Start = Now();
    Run();
    Best = std::min(Best, (Now() - Start) / Steps);
  }
  return Best;
}

static std::vector<unsigned> smallSizes(size_t Count) {
  std::mt19937 Random(1);
  std::vector<unsigned> Sizes(Count);
  for (unsigned &Size : Sizes)
    Size = 8 + Random() % 249;
  return Sizes;
}

static void *allocate(size_t Size) {
  auto *Block = static_cast<char *>(malloc(Size));
  *Block = 1;
  return Block;
}

constexpr size_t Steps = 1 << 18;

static double pairs() {
  std::vector<unsigned> Sizes = smallSizes(1024);
  return timeOf(Steps, [&] {
    for (size_t I = 0; I < Steps; ++I)
      free(allocate(Sizes[I % 1024]));
  });
}

static double batches() {
  std::vector<unsigned> Sizes = smallSizes(1024);
  return timeOf(Steps, [&] {
    void *Blocks[1024];
    for (size_t Done = 0; Done < Steps; Done += 1024) {
      for (size_t I = 0; I < 1024; ++I)
        Blocks[I] = allocate(Sizes[I]);
      for (void *Block : Blocks)
        free(Block);
    }
  });
}

static double churn() {
  std::vector<unsigned> Sizes = smallSizes(Steps);
  std::vector<void *> Blocks(4096);
  std::minstd_rand Random(1);
  return timeOf(Steps, [&] {
    for (unsigned Size : Sizes) {
      void *&Block = Blocks[Random() % 4096];
      free(Block);
      Block = allocate(Size);
    }
  });
}

/// The peak of the process so far, in MiB.
static double peak() {
  rusage Usage;
  getrusage(RUSAGE_SELF, &Usage);
  return Usage.ru_maxrss / 1024.0;
}

static double memory(size_t Threads) {
  std::vector<unsigned> Sizes = smallSizes(1024);
  for (size_t I = 0; I < 2000000 / Threads; ++I)
    std::memset(malloc(Sizes[I % 1024]), 1, Sizes[I % 1024]);
  return 0;
}

static double lookUpNodes(size_t Count) {
  std::map<int, int> Map;
  std::vector<const void *> Pointers;
  for (size_t I = 0; I < Count; ++I)
    Pointers.push_back(&*Map.emplace_hint(Map.end(), I, 0));
  return timeOf(Count, [&] {
    HostExtent Found;
    for (const void *Pointer : Pointers)
      if (!ferry_heap_find_block(Pointer, &Found))
        std::abort();
  });
}

static double lookUp(const void *Pointer) {
  return timeOf(10000, [&] {
    HostExtent Found;
    for (int I = 0; I < 10000; ++I)
      if (!ferry_heap_find_block(Pointer, &Found))
        ferry_heap_find_other(Pointer, __builtin_frame_address(0), &Found);
    if (!Found.isLive())
      std::abort();
  });
}

static double measure(const std::string &Work, size_t Number) {
  static char Variable[64];
  if (Work == "nodes")
    return lookUpNodes(Number);
  if (Work == "interior")
    return lookUp(static_cast<char *>(malloc(Number)) + Number * 9 / 10);
  if (Work == "static")
    return lookUp(Variable + Number);
  if (Work == "stack")
    return lookUp(__builtin_alloca(Number));

  std::vector<double> Times(Number);
  auto Run = [&](double &Time) {
    Time = Work == "pairs"     ? pairs()
           : Work == "batches" ? batches()
           : Work == "churn"   ? churn()
                               : memory(Number);
  };
  std::vector<std::thread> Threads;
  for (size_t I = 1; I < Number; ++I)
    Threads.emplace_back(Run, std::ref(Times[I]));
  Run(Times[0]);
  for (std::thread &Thread : Threads)
    Thread.join();
  if (Work == "memory")
    return peak();
  return std::accumulate(Times.begin(), Times.end(), 0.0) / Number;
}

int main(int Count, char **Arguments) {
  if (Count != 3)
    return 2;
  std::printf("%f\n", measure(Arguments[1], std::atol(Arguments[2])));
}
