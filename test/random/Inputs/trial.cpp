// Compares the results of generated programs. It is compiled once, and linked with each batch.
#include "trial.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace {

constexpr int Rounds = 2;
// batch.py knows this number too.
constexpr int StatusAfterFault = 3;
constexpr size_t SumsSize = Trial::MaxThreads * sizeof(Sum);

std::string hexadecimal(const std::string &LittleEndian) {
  std::string Text;
  for (unsigned char Byte : LittleEndian)
    Text.insert(0,
                {"0123456789abcdef"[Byte / 16], "0123456789abcdef"[Byte % 16]});
  return "0x" + Text;
}

std::string bytesOf(const void *Start, size_t Size) {
  return Size ? std::string(static_cast<const char *>(Start), Size) : "";
}

#ifdef __CUDA__
Sum *clearedSums() {
  static Sum *Sums;
  if ((!Sums && cudaMalloc(&Sums, SumsSize)) || cudaMemset(Sums, 0, SumsSize)) {
    std::printf("The device cannot be used: %s\n",
                cudaGetErrorName(cudaGetLastError()));
    std::exit(1);
  }
  return Sums;
}

/// Waits for the launch, and returns the name of its error unless that is a refusal.
std::string finishLaunch(Sum *To, const Sum *From, bool &Refused) {
  cudaError_t Launch = cudaGetLastError();
  cudaError_t Copy = cudaMemcpy(To, From, SumsSize, cudaMemcpyDeviceToHost);
  Refused = Launch == cudaErrorInvalidValue;
  cudaError_t Error = Launch && !Refused ? Launch : Copy;
  return Error ? cudaGetErrorName(Error) : "";
}
#else
Sum *clearedSums() {
  static Sum Sums[Trial::MaxThreads];
  std::memset(Sums, 0, SumsSize);
  return Sums;
}

std::string finishLaunch(Sum *To, const Sum *From, bool &) {
  std::memcpy(To, From, SumsSize);
  return "";
}
#endif

} // namespace

Sum Random::next() {
  State = State * 6364136223846793005 + 1442695040888963407;
  return State ^ State >> 32;
}

bool Random::live(bool Needed) { return next() % 2 || Needed; }

void Snapshot::memory(const void *Start, size_t Size) {
  Memory.push_back({"", (unsigned char *)Start, bytesOf(Start, Size), false});
}

void Snapshot::bytes(const char *Path, const void *Start, size_t Size,
                     bool MayVary) {
  Values.push_back(
      {Path, (unsigned char *)Start, bytesOf(Start, Size), MayVary});
}

void Snapshot::value(const char *Path, Sum Value) {
  Values.push_back({Path, nullptr, bytesOf(&Value, sizeof Value), false});
}

Snapshot &Trial::before() { return Before = {}; }

Snapshot &Trial::afterHost() { return AfterHost = {}; }

void Trial::restore() {
  // Constants lie in read-only pages, so only bytes that have changed are written.
  for (const Snapshot::Bytes &Old : Before.Memory)
    for (size_t I = 0; I < Old.Contents.size(); ++I)
      if (Old.Start[I] != (unsigned char)Old.Contents[I])
        Old.Start[I] = Old.Contents[I];
  DeviceSums = clearedSums();
}

bool Trial::mustFail(int Launch, const char *Words) {
#ifdef __CUDA__
  if (Launch == Round)
    ExpectedWords = Words;
#endif
  return ExpectedWords;
}

Snapshot &Trial::afterKernel() {
  Failure = finishLaunch(KernelSums, DeviceSums, Refused);
  return AfterKernel = {};
}

std::string Trial::firstDifference() const {
  for (int Thread = 0; Thread < MaxThreads; ++Thread)
    if (KernelSums[Thread] != HostSums[Thread])
      return "thread " + std::to_string(Thread) + " has read other values";
  // A tag precedes the values that it governs, so lists of two lengths differ before either ends.
  for (size_t I = 0; I < AfterHost.Values.size(); ++I) {
    const Snapshot::Bytes &Wanted = AfterHost.Values[I],
                          &Got = AfterKernel.Values.at(I);
    if (Got.Contents != Wanted.Contents)
      return std::string(Wanted.Path) + " is " + hexadecimal(Got.Contents) +
             ", not " + hexadecimal(Wanted.Contents);
  }
  return "";
}

/// A launch may be refused after its kernel has run, so each value may be the old or the new one.
std::string Trial::damageAfterRefusal() const {
  for (const Snapshot::Bytes &Got : AfterKernel.Values) {
    auto Same = [&](const Snapshot::Bytes &Other) {
      return Other.Start == Got.Start && Other.Contents == Got.Contents;
    };
    if (std::ranges::none_of(Before.Values, Same) &&
        std::ranges::none_of(AfterHost.Values, Same))
      return std::string(Got.Path) + " is " + hexadecimal(Got.Contents) +
             " after a refusal";
  }
  return "";
}

std::string Trial::verdictOnBadInput() const {
  if (!Refused && Failure.empty())
    return std::string("wrong no launch has failed with: ") + ExpectedWords;
  for (size_t I = 0; I < Before.Values.size(); ++I)
    if (AfterKernel.Values.at(I).Contents != Before.Values[I].Contents)
      return std::string("wrong a failed launch has changed ") +
             Before.Values[I].Path;
  return std::string("failed ") + ExpectedWords;
}

bool Trial::nextRound() {
  if (Round++ == 0)
    return true;
  for (Sum Each : HostSums)
    mix(AllSums, Each);
  if (ExpectedWords)
    Verdict = verdictOnBadInput();
  else if (!Failure.empty())
    Verdict = "crashed " + Failure;
  else if (std::string Fault =
               Refused ? damageAfterRefusal() : firstDifference();
           !Fault.empty())
    Verdict = "wrong " + Fault + " in launch " + std::to_string(Round - 1);
  else if (Refused)
    Verdict = "refused";
  else if (Round > Rounds)
    Verdict = "right " + std::to_string(AllSums);
  else
    for (const Snapshot::Bytes &Value : AfterKernel.Values)
      if (Value.MayVary)
        *Value.Start ^= 1;
  return Verdict.empty();
}

int runSeeds(const Seed *First, const Seed *Last, int Count, char **Arguments) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const char *Seconds = std::getenv("SECONDS_FOR_EACH_SEED");
  for (; First != Last; ++First) {
    auto IsThisSeed = [&](const char *Argument) {
      return std::atoi(Argument) == First->Number;
    };
    if (Count > 1 && std::none_of(Arguments + 1, Arguments + Count, IsThisSeed))
      continue;
    alarm(Seconds ? std::atoi(Seconds) : 0);
    Trial T;
    First->Run(T);
    std::printf("seed %d: %s\n", First->Number, T.Verdict.c_str());
    // A kernel's fault ends the CUDA context, so the other seeds need a new process.
    if (T.hasFaulted())
      return StatusAfterFault;
  }
  return 0;
}
