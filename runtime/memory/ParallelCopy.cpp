//===- ParallelCopy.cpp - memcpy on several threads -----------------------===//

#include "runtime/memory/ParallelCopy.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <emmintrin.h>
#include <mutex>
#include <pthread.h>
#include <sched.h>

namespace {

constexpr size_t SliceSize = size_t(128) << 10;
constexpr size_t MinParallelSize = size_t(1) << 20;
constexpr int MaxThreads = 8;
/// Copies come in runs, and waking a thread takes as long as a slice does.
constexpr std::chrono::microseconds SpinTime(200);

/// The GPU reads these bytes next, and takes them faster from memory than from
/// the caches of several cores.
void copyNonTemporal(char *To, const char *From, size_t Size) {
  size_t Done = 0;
  if (reinterpret_cast<uintptr_t>(To) % sizeof(__m128i) == 0)
    for (; Done + sizeof(__m128i) <= Size; Done += sizeof(__m128i))
      _mm_stream_si128(
          reinterpret_cast<__m128i *>(To + Done),
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(From + Done)));
  std::memcpy(To + Done, From + Done, Size - Done);
  _mm_sfence();
}

class CopyThreadPool {
public:
  CopyThreadPool() {
    cpu_set_t Cores;
    if (sched_getaffinity(0, sizeof Cores, &Cores))
      return;
    // The program's signals are for its own threads.
    sigset_t All, Before;
    sigfillset(&All);
    pthread_sigmask(SIG_SETMASK, &All, &Before);
    for (int I = 1; I < std::min(CPU_COUNT(&Cores), MaxThreads); ++I)
      if (pthread_t Thread; !pthread_create(&Thread, nullptr, serve, this))
        pthread_detach(Thread);
    pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  }

  /// \returns false if the pool is busy with another thread's copy.
  bool tryCopy(char *Destination, const char *Source, size_t Bytes) {
    std::unique_lock Turn(InUse, std::try_to_lock);
    if (!Turn)
      return false;
    To = Destination;
    From = Source;
    Size = Bytes;
    auto Slices = static_cast<long>((Bytes + SliceSize - 1) / SliceSize);
    Unfinished = Slices;
    {
      std::lock_guard Guard(Lock);
      Unclaimed = Slices;
    }
    Wake.notify_all();
    work();
    while (Unfinished)
      sched_yield();
    return true;
  }

private:
  void work() {
    for (long Left = Unclaimed; Left > 0;) {
      if (!Unclaimed.compare_exchange_weak(Left, Left - 1))
        continue;
      size_t Offset = (Left - 1) * SliceSize;
      copyNonTemporal(To + Offset, From + Offset,
                      std::min(SliceSize, Size - Offset));
      --Unfinished;
      Left = Unclaimed;
    }
  }

  static void *serve(void *Context) {
    auto &Self = *static_cast<CopyThreadPool *>(Context);
    for (;;) {
      auto Until = std::chrono::steady_clock::now() + SpinTime;
      while (!Self.Unclaimed && std::chrono::steady_clock::now() < Until)
        ;
      if (!Self.Unclaimed) {
        std::unique_lock Guard(Self.Lock);
        Self.Wake.wait(Guard, [&] { return Self.Unclaimed > 0; });
      }
      Self.work();
    }
  }

  std::mutex InUse, Lock;
  std::condition_variable Wake;
  char *To = nullptr;
  const char *From = nullptr;
  size_t Size = 0;
  std::atomic<long> Unclaimed{0}, Unfinished{0};
};

} // namespace

void ferry::rt::parallelCopy(char *To, const char *From, size_t Size) {
  if (Size >= MinParallelSize) {
    static CopyThreadPool &Pool = *new CopyThreadPool;
    if (Pool.tryCopy(To, From, Size))
      return;
  }
  std::memcpy(To, From, Size);
}
