// What each generated program needs to compare a kernel with the host. Without CUDA, a "launch"
// runs on the host, so that the programs themselves can be checked with sanitizers.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#ifdef __CUDA__
#include <ferry/ferry.h>
#define THREAD int(blockIdx.x * blockDim.x + threadIdx.x)
#define LAUNCH(Kernel, Blocks, Threads, ...)                                   \
  Kernel<<<Blocks, Threads>>>(__VA_ARGS__)
#define TOUCH(Variable) ferry::touch(Variable)
#else
#define __global__
#define __host__
#define __device__
inline int THREAD;
#define LAUNCH(Kernel, Blocks, Threads, ...)                                   \
  for (THREAD = Blocks * Threads; THREAD--;)                                   \
  Kernel(__VA_ARGS__)
#define TOUCH(Variable)
#endif

using Sum = unsigned long long;
enum class Color : unsigned short {};

constexpr void mix(Sum &Checksum, Sum Value) {
  Checksum = (Checksum ^ Value) * 0x100000001b3 + (Checksum >> 29);
}

// Defines sharedAdd and its kin, which are CUDA's atomics on the device and plain code on the host.
#ifdef __CUDA_ARCH__
#define EITHER_SIDE(OnDevice, OnHost) OnDevice
#else
#define EITHER_SIDE(OnDevice, OnHost) OnHost
#endif
#define SHARED_IN_SCOPE(Name, Result)                                          \
  template <class T> __host__ __device__ void shared##Name(T *P, T V) {        \
    EITHER_SIDE(atomic##Name(P, V), *P = Result);                              \
  }
#define SHARED(Name, Result)                                                   \
  SHARED_IN_SCOPE(Name, Result)                                                \
  SHARED_IN_SCOPE(Name##_system, Result) SHARED_IN_SCOPE(Name##_block, Result)
SHARED(Add, T(Sum(*P) + Sum(V)))
SHARED(Max, *P < V ? V : *P)
SHARED(Min, *P > V ? V : *P)
SHARED(And, *P &V)
SHARED(Or, *P | V)
SHARED(Xor, *P ^ V)

/// The source of the data's start values.
struct Random {
  Sum State;
  Sum next();
  /// Says whether an optional part exists. It always does if it is `Needed`.
  bool live(bool Needed);
};

/// A program's data at one moment. A `Path` is the expression that leads to the value.
class Snapshot {
public:
  /// Notes memory that must be restored between the host's run and the kernel's.
  void memory(const void *Start, size_t Size);
  /// Notes a value. If it `MayVary`, it stays valid with its lowest bit flipped.
  void bytes(const char *Path, const void *Start, size_t Size, bool MayVary);
  /// Notes a value that has no address, such as a bit-field or a size.
  void value(const char *Path, Sum Value);

private:
  friend class Trial;
  struct Bytes {
    const char *Path;
    unsigned char *Start;
    std::string Contents;
    bool MayVary;
  };
  std::vector<Bytes> Memory, Values;
};

/// Compares the host with the kernel. In each round a program fills before(), runs on the host,
/// fills afterHost(), calls restore(), launches, and fills afterKernel().
class Trial {
public:
  static constexpr int MaxThreads = 64;
  Sum HostSums[MaxThreads] = {};
  Sum *DeviceSums = nullptr;

  /// Judges the last round. Returns true if another one follows, which has other data.
  bool nextRound();
  Snapshot &before();
  Snapshot &afterHost();
  void restore();
  /// If the next launch has this number, it must fail, with `Words` in Ferry's
  /// message and the data unchanged. Returns whether that is so.
  bool mustFail(int Launch, const char *Words);
  Snapshot &afterKernel();
  bool hasFaulted() const { return !Failure.empty(); }

  /// "right", "wrong", "refused", "crashed" or "failed", and then the details.
  /// A launch has "failed" if it had to, and the details are the words to expect.
  std::string Verdict;

private:
  std::string firstDifference() const;
  std::string damageAfterRefusal() const;
  std::string verdictOnBadInput() const;

  int Round = 0;
  Sum AllSums = 0;
  Sum KernelSums[MaxThreads] = {};
  bool Refused = false;
  std::string Failure;
  const char *ExpectedWords = nullptr;
  Snapshot Before, AfterHost, AfterKernel;
};

struct Seed {
  int Number;
  void (*Run)(Trial &);
};
/// Runs the seeds that the arguments name, or else all, and prints a line for each.
int runSeeds(const Seed *First, const Seed *Last, int Count, char **Arguments);
