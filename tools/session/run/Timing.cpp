//===- Timing.cpp - The loop of %timeit -----------------------------------===//

#include "tools/session/run/Timing.h"

#include "tools/session/run/CudaCalls.h"
#include "tools/session/run/Launches.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>

using namespace ferry::repl;
using namespace llvm;

/// With three significant digits.
static std::string spell(double Seconds) {
  constexpr const char *Units[] = {"s", "ms", "µs", "ns"};
  size_t Unit = 0;
  for (; Seconds < 1 && Unit + 1 < std::size(Units); ++Unit)
    Seconds *= 1000;
  return formatv(Seconds < 10    ? "{:f2} {}"
                 : Seconds < 100 ? "{:f1} {}"
                                 : "{:f0} {}",
                 Seconds, Units[Unit]);
}

std::string ferry::repl::timeRepeatedly(void (*Statement)(), Repetition Wanted,
                                        bool OnSimulator) {
  constexpr double ShortestRun = 0.02;
  constexpr unsigned MostLoops = 100'000'000;
  cudaEvent_t Start = nullptr, Stop = nullptr;
  bool Failed =
      FERRY_CUDA(cudaEventCreate)(&Start) || FERRY_CUDA(cudaEventCreate)(&Stop);
  scope_exit Destroy([&] {
    for (cudaEvent_t Each : {Start, Stop})
      if (Each)
        FERRY_CUDA(cudaEventDestroy)(Each);
  });
  auto Wait = FERRY_CUDA(cudaDeviceSynchronize);
  auto Record = FERRY_CUDA(cudaEventRecord);
  // The simulator gives an event its time only once the host waits for it.
  using Clock = std::chrono::steady_clock;
  auto Measure = [&](unsigned Loops) {
    float Milliseconds = 0;
    Failed = Failed || Wait() || Record(Start, nullptr);
    if (Failed)
      return 0.;
    Clock::time_point Begun = Clock::now();
    for (unsigned I = 0; I < Loops; ++I)
      Statement();
    // The statement may use streams that the default one does not wait for.
    Failed = hasRefusedLaunch() || Wait() || Record(Stop, nullptr) || Wait() ||
             FERRY_CUDA(cudaEventElapsedTime)(&Milliseconds, Start, Stop);
    return OnSimulator
               ? std::chrono::duration<double>(Clock::now() - Begun).count()
               : Milliseconds / 1000.;
  };

  // The first call loads the kernels, and copies resident data. With a given
  // number of loops the user counts the calls, so there is no other.
  if (!Wanted.Loops) {
    Measure(1);
    for (Wanted.Loops = 1; Measure(Wanted.Loops) < ShortestRun && !Failed &&
                           Wanted.Loops < MostLoops;)
      Wanted.Loops *= 10;
  }
  double Sum = 0, Squares = 0;
  for (unsigned Run = 0; Run < Wanted.Runs; ++Run) {
    double Each = Measure(Wanted.Loops) / Wanted.Loops;
    Sum += Each;
    Squares += Each * Each;
  }
  if (Failed)
    return hasRefusedLaunch() || Wait() ? ""
                                        : "note: there is no time to show, "
                                          "since CUDA's events have failed\n";
  double Mean = Sum / Wanted.Runs,
         Variance = std::max(0., Squares / Wanted.Runs - Mean * Mean);
  return formatv("{} ± {} per loop (mean ± std. dev. of {} run{}, {} loop{} "
                 "each){}\n",
                 spell(Mean), spell(std::sqrt(Variance)), Wanted.Runs,
                 Wanted.Runs == 1 ? "" : "s", Wanted.Loops,
                 Wanted.Loops == 1 ? "" : "s",
                 OnSimulator ? ", on the simulator" : "");
}
