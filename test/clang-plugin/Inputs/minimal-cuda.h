// The least that Clang needs to compile kernels and launches under -nocudainc.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))

struct dim3 {
  constexpr dim3(unsigned X = 1) : x(X) {}
  unsigned x, y = 1, z = 1;
};

extern "C" int __cudaPushCallConfiguration(dim3 Grid, dim3 Block,
                                           unsigned long Shared = 0,
                                           void *Stream = nullptr);
extern "C" int cudaLaunchKernel(const void *Kernel, dim3 Grid, dim3 Block,
                                void **Arguments, unsigned long Shared,
                                void *Stream);
