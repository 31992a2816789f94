// Checks inside a kernel, which goes on after one has failed.
#pragma once
#include "expect.h"

__device__ int Failures;

#define REQUIRE(...)                                                           \
  ((__VA_ARGS__) || atomicAdd(&Failures, 1) > 20                               \
       ? 0                                                                     \
       : printf("line %d, thread %d: expected %s\n", __LINE__, threadIdx.x,    \
                #__VA_ARGS__))

inline int failures() {
  int Count = 0;
  OK(cudaGetLastError());
  OK(cudaDeviceSynchronize());
  OK(cudaMemcpyFromSymbol(&Count, Failures, sizeof Count));
  return Count != 0;
}
