// Runs a closure in a kernel and on the host.
#pragma once
#include "expect.h"

#define AGREE(...)                                                             \
  do {                                                                         \
    auto Compute = [&]() -> double { __VA_ARGS__; };                           \
    double OnDevice = evaluate(Compute);                                       \
    EXPECT(OnDevice == Compute());                                             \
  } while (false)

template <class Body> __global__ void each(Body Run) { Run(threadIdx.x); }

template <class Body> void forEach(int Count, Body Run) {
  each<<<1, Count>>>(Run);
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
}
