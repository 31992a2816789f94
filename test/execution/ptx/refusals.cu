// REQUIRES: sim
// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
// A kernel stops when it reaches PTX that the simulator cannot run, and only then.
#include "expect.h"

__global__ void guarded(int Reached) {
  asm volatile("{ .reg .pred p; .reg .b32 r; setp.ne.s32 p, %0, 0;"
               "  @p getctarank.shared::cluster.u32 r, 0; }" ::"r"(Reached));
}
__global__ void expression(int One) {
  asm volatile("add.s32 %0, %0, 2 * 3;" : "+r"(One));
}
__global__ void carry(int One) {
  asm volatile("addc.s32 %0, %0, 0;" : "+r"(One));
}
__global__ void arrivals(int One) {
  __shared__ long Barrier;
  asm volatile(
      "mbarrier.init.b64 [%0], 1; mbarrier.arrive.b64 _, [%0], %1;" ::"l"(
          &Barrier),
      "r"(2 * One));
}

void refused(void (*Kernel)(int)) {
  Kernel<<<1, 1>>>(1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorNotSupported);
  OK(cudaDeviceReset());
}

int main() {
  guarded<<<1, 1>>>(0);
  OK(cudaDeviceSynchronize());
  // CHECK: the inline PTX '@p getctarank.shared::cluster.u32 r, 0'
  refused(guarded);
  // CHECK: the inline PTX 'add.s32 %0, %0, 2 * 3'
  refused(expression);
  // CHECK: 'addc.s32 %0, %0, 0' with a carry that this function has not set
  refused(carry);
  // CHECK: 'mbarrier.arrive.b64 _, [%0], %1' with more arrivals than the mbarrier expects
  refused(arrivals);
}
