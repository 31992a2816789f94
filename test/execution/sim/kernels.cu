// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
// The simulator and a GPU must agree on all of this.
#include "expect.h"
#include <cstring>
#include <string_view>

__device__ int Tally;
__constant__ int Weights[2];
__global__ void grid(int *Out) {
  __shared__ int Fixed[64];
  extern __shared__ int Dynamic[];
  int T = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  Fixed[T] = T, Dynamic[T] = Weights[1];
  int Odd = __syncthreads_count(T & 1);
  int Sum = Fixed[63 - T] * Dynamic[63 - T];
  for (int Step = 16; Step; Step /= 2)
    Sum += __shfl_down_sync(~0U, Sum, Step);
  if (T % 32 == 0)
    atomicAdd(&Tally, Sum + Odd + blockIdx.z);
  Out[T] = __popc(__ballot_sync(~0U, T % 4 == 0)) + __all_sync(~0U, T < 40) +
           100 * __shfl_xor_sync(~0U, T, 1) +
           10000 * __shfl_up_sync(~0U, T, 2, 8);
}
__global__ void print(double X) {
  printf("%s %5.2f %lld %c%%\n", "text", X, 1LL << 40, 'z');
}
__global__ __launch_bounds__(64) void bounded() {}
std::string_view Word = "beta";
int shifted(int Count) {
  char Digits[] = {1, 2, 3, 4};
  auto *volatile Move = &std::memmove;
  Move(Digits + 1, Digits, Count);
  return 100 * Digits[1] + 10 * Digits[2] + Digits[3];
}

int main(int One, char **) {
  int *Out = onDevice<int>(64), Two[] = {0, 2}, Total = 0;
  OK(cudaMemcpyToSymbol(Weights, Two, sizeof Two));
  grid<<<dim3(1, 2, 2), dim3(4, 4, 4), 64 * sizeof(int)>>>(Out);
  EXPECT(result(Out + 3) == 10209 && result(Out + 41) == 414008);
  OK(cudaMemcpyFromSymbol(&Total, Tally, sizeof Total));
  EXPECT(Total == 4 * (2 * 2016 + 64) + 4);
  double X = 0.75 * One;
  SAME(sin(1e12 * X) + erf(X) + powf(X, 2.5f) + cbrt(X) + j0(X) +
       tanf(1e6f * X) + lgamma(X));
  EXPECT(DEVICE(__float2int_ru(X) + __fadd_rd(1, -1e-10f * One)) ==
         1 + std::nextafter(1.f, 0.f));
  // The host's back end must not expand this memcmp of a constant size.
  SAME(Word == "beta");
  SAME(Word == "beth");
  // Nor may its call of memmove reach the device's, which is not inlined here.
  SAME(shifted(2 * One));
  // CHECK: text  0.75 1099511627776 z%
  print<<<1, 1>>>(X);
  OK(cudaDeviceSynchronize());
  cudaError_t BadShape = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration
                                                : cudaErrorInvalidValue;
  print<<<1, 1025>>>(X);
  EXPECT(cudaGetLastError() == BadShape);
  print<<<0, 1>>>(X);
  EXPECT(cudaGetLastError() == BadShape);
  bounded<<<1, 128>>>();
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}
