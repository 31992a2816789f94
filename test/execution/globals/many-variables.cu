// A function that is not inlined finds each of hundreds of variables, whether
// the kernel's frame holds their bytes or pointers to them.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
#include "expect.h"

#define TEN(F, P)                                                              \
  F(P##0)                                                                      \
  F(P##1) F(P##2) F(P##3) F(P##4) F(P##5) F(P##6) F(P##7) F(P##8) F(P##9)
#define FIFTY(F, P)                                                            \
  TEN(F, P##0) TEN(F, P##1) TEN(F, P##2) TEN(F, P##3) TEN(F, P##4)
#define ALL(F)                                                                 \
  FIFTY(F, 1) FIFTY(F, 2) FIFTY(F, 3) FIFTY(F, 4) FIFTY(F, 5) FIFTY(F, 6)

#define DEFINE(N) int V##N = N;
ALL(DEFINE)
[[ferry::writeback]] long Total;

__attribute__((noinline)) long weightedSum() {
  long Sum = 0;
#define ADD(N) Sum += V##N * long(N);
  ALL(ADD)
  return Sum;
}

__global__ void writeBack() {
  atomicAdd((unsigned long long *)&Total, weightedSum());
}

int main() {
  V100 = -7, V649 = 11;
  EXPECT(DEVICE(weightedSum()) == weightedSum());
  writeBack<<<1, 2>>>();
  OK(cudaGetLastError());
  EXPECT(Total == 2 * weightedSum());
}
