// REQUIRES: gpu
// RUN: not %{repl} -lcublas %s | FileCheck %s --match-full-lines
// clang-format off

#include <cub/block/block_reduce.cuh>
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
thrust::device_vector<float> Values(32);
float *Raw = Values.data().get();
float Step = -1;
thrust::tabulate(Values.begin(), Values.end(), [] __device__(int I) { return I * Step; });
thrust::sort(Values.begin(), Values.end());
float(Values[0])
// CHECK: -31

cublasHandle_t Blas; cublasCreate(&Blas);
float Factor = -2;
cublasSscal(Blas, 32, &Factor, Raw, 1);
thrust::reduce(Values.begin(), Values.end())
// CHECK-NEXT: 992

__global__ void total() {
  using Reduce = cub::BlockReduce<float, 32>;
  __shared__ Reduce::TempStorage Scratch;
  float Sum = Reduce(Scratch).Sum(Raw[threadIdx.x] * Factor);
  if (!threadIdx.x)
    printf("%g\n", Sum);
}
total<<<1, 32>>>();
// CHECK-NEXT: -1984

// Only the assembler finds this error.
__global__ void total() { asm volatile("nonsense;"); }
total<<<1, 32>>>();
// CHECK-NEXT: -1984
