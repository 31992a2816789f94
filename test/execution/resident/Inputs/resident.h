// What the tests of resident data share. Each runs with FERRY_RESIDENT=0 too.
#pragma once
#include "expect.h"
#include <algorithm>
#include <cstring>
#include <ferry/ferry.h>
#include <numeric>
#include <vector>

constexpr size_t KiB = 1 << 10, MiB = 1 << 20;
/// A kernel touches one element in so many, which keeps the simulator fast.
constexpr size_t Stride = 1024;

inline bool isResident() {
  const char *Setting = std::getenv("FERRY_RESIDENT");
  return !Setting || std::strcmp(Setting, "0") != 0;
}

template <class Body> __global__ void strided(size_t Count, Body Run) {
  for (size_t I = threadIdx.x * Stride; I < Count; I += blockDim.x * Stride)
    Run(I);
}

template <class Body>
void launch(size_t Count, Body Run, cudaStream_t Stream = nullptr) {
  strided<<<1, 4, 0, Stream>>>(Count, Run);
  OK(cudaGetLastError());
}

inline void add(int *Data, size_t Count, int Amount,
                cudaStream_t Stream = nullptr) {
  launch(Count, [=](size_t I) { Data[I] += Amount; }, Stream);
}

/// Whether the elements that kernels touch are \p Touched, and the others \p
/// Rest.
inline bool holds(const int *Data, size_t Count, int Touched, int Rest = 1) {
  for (size_t I = 0; I < Count; ++I)
    if (Data[I] != (I % Stride ? Rest : Touched))
      return false;
  return true;
}

/// Checks how many bytes cross the bus during \p Work.
#define MOVES_AT_MOST(ToDevice, ToHost, ...)                                   \
  do {                                                                         \
    const ferry::statistics Before = ferry::stats();                           \
    __VA_ARGS__;                                                               \
    const ferry::statistics After = ferry::stats();                            \
    EXPECT(!isResident() ||                                                    \
           After.bytes_to_device - Before.bytes_to_device <= (ToDevice));      \
    EXPECT(!isResident() ||                                                    \
           After.bytes_to_host - Before.bytes_to_host <= (ToHost));            \
  } while (false)
