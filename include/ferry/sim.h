//===- ferry/sim.h - Look into the simulator from a test --------*- C++ -*-===//

#ifndef FERRY_SIM_H
#define FERRY_SIM_H

#include <cstddef>

struct FerrySimCounters {
  std::size_t DeviceBytes;   ///< Allocated now, on all devices.
  std::size_t PinnedBytes;   ///< Page-locked now.
  std::size_t Events;        ///< In existence now.
  std::size_t BytesToDevice; ///< Copied so far.
  std::size_t DeviceWaits;   ///< Times that the host waited for a whole device.
};

extern "C" {
#pragma GCC visibility push(default)
FerrySimCounters ferry_sim_counters();

/// Lets \p Calls more allocations and copies succeed, and fails the next one. A
/// negative number fails none. \returns whether the failure that the previous
/// call asked for has not happened yet.
bool ferry_sim_fail_after(long Calls);
#pragma GCC visibility pop
}

#endif // FERRY_SIM_H
