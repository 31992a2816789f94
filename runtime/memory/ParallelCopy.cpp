//===- ParallelCopy.cpp - memcpy on several threads -----------------------===//

#include "runtime/memory/ParallelCopy.h"

#include "runtime/support/Threads.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <emmintrin.h>
#include <mutex>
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

template <size_t Unit>
void copyChangedUnits(char *To, const char *Before, const char *After,
                      size_t Size) {
  auto CopyEach = [&](size_t At, size_t End, auto Step) {
    for (; At < End; At += Step)
      if (std::memcmp(Before + At, After + At, Step) != 0)
        std::memcpy(To + At, After + At, Step);
  };
  constexpr size_t Block = sizeof(__m128i);
  // The lowest bit for each unit in a block.
  constexpr unsigned Units = 0xffff / ((1U << Unit) - 1);
  size_t At = std::min(Size, -reinterpret_cast<uintptr_t>(To) % Unit);
  CopyEach(0, At, 1);
  for (; At + Block <= Size; At += Block) {
    __m128i New =
        _mm_loadu_si128(reinterpret_cast<const __m128i *>(After + At));
    unsigned Changed =
        0xffff ^ _mm_movemask_epi8(_mm_cmpeq_epi8(
                     New, _mm_loadu_si128(
                              reinterpret_cast<const __m128i *>(Before + At))));
    for (size_t Shift = 1; Shift < Unit; Shift *= 2)
      Changed |= Changed >> Shift;
    Changed &= Units;
    if (Changed == Units)
      _mm_storeu_si128(reinterpret_cast<__m128i *>(To + At), New);
    for (; Changed && Changed != Units; Changed &= Changed - 1) {
      size_t Offset = At + __builtin_ctz(Changed);
      std::memcpy(To + Offset, After + Offset, Unit);
    }
  }
  size_t End = At + (Size - At) / Unit * Unit;
  CopyEach(At, End, std::integral_constant<size_t, Unit>());
  CopyEach(End, Size, 1);
}

using ferry::rt::SliceCopier;

class CopyThreadPool {
public:
  CopyThreadPool() {
    cpu_set_t Cores;
    if (sched_getaffinity(0, sizeof Cores, &Cores))
      return;
    for (int I = 1; I < std::min(CPU_COUNT(&Cores), MaxThreads); ++I)
      ferry::rt::startThread(serve, this);
  }

  /// \returns false if the pool is busy with another thread's copy.
  bool tryCopy(size_t Bytes, const SliceCopier &Copier) {
    std::unique_lock Turn(InUse, std::try_to_lock);
    if (!Turn)
      return false;
    Copy = &Copier;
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
      (*Copy)(Offset, std::min(SliceSize, Size - Offset));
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
  const SliceCopier *Copy = nullptr;
  size_t Size = 0;
  std::atomic<long> Unclaimed{0}, Unfinished{0};
};

bool tryInParallel(size_t Size, const SliceCopier &Copy) {
  static CopyThreadPool &Pool = *new CopyThreadPool;
  return Pool.tryCopy(Size, Copy);
}

} // namespace

void ferry::rt::parallelCopy(char *To, const char *From, size_t Size) {
  auto Copy = [&](size_t Offset, size_t Part) {
    copyNonTemporal(To + Offset, From + Offset, Part);
  };
  if (Size < MinParallelSize || !tryInParallel(Size, Copy))
    std::memcpy(To, From, Size);
}

void ferry::rt::copyInSlices(size_t Size, const SliceCopier &Copy) {
  if (Size < MinParallelSize || !tryInParallel(Size, Copy))
    Copy(0, Size);
}

void ferry::rt::copyChanges(char *To, const char *Before, const char *After,
                            size_t Size, unsigned Unit) {
  auto *CopyUnits = Unit == 8   ? copyChangedUnits<8>
                    : Unit == 4 ? copyChangedUnits<4>
                    : Unit == 2 ? copyChangedUnits<2>
                                : copyChangedUnits<1>;
  auto Copy = [&](size_t Offset, size_t Part) {
    CopyUnits(To + Offset, Before + Offset, After + Offset, Part);
  };
  // A reference, so that std::function allocates nothing.
  copyInSlices(Size, std::ref(Copy));
}
