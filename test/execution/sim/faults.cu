// REQUIRES: sim
// RUN: %{build} %s -o %t
// RUN: %{run} FERRY_SIM_DEVICES=2 %t 2>&1 | %{check} %s
// RUN: %{build} %s -o %t.both -L%{cuda}/lib64 -L%{cuda}/lib -lcudart_static
// RUN: not %t.both 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: linked with both libferry_sim and the real CUDA runtime
#include "expect.h"

__global__ void touch(int *P) {
  if (threadIdx.x == 2)
    ++*P;
}
__global__ void assembly(int *P) {
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(*P));
}
__global__ void trap() { __trap(); }
int Table[5000];
__global__ void sneak(int **Slot) {
  *Slot = Table, **const_cast<int *volatile *>(Slot) = 1;
}
void expect(cudaError_t Error) {
  EXPECT(cudaDeviceSynchronize() == Error && cudaGetLastError() == Error);
  OK(cudaDeviceReset());
}

int main() {
  // CHECK: kernel 'touch', block: [0,0,0], thread: [2,0,0]: reads 4 bytes at {{.*}} host memory
  int OnHost = 0;
  touch<<<1, 4>>>(&OnHost);
  expect(cudaErrorIllegalAddress);
  // CHECK: outside its allocation
  touch<<<1, 4>>>(onDevice<int>(64) + 64);
  expect(cudaErrorIllegalAddress);
  // CHECK: freed memory
  cudaStream_t A, B;
  OK(cudaStreamCreateWithFlags(&A, cudaStreamNonBlocking));
  OK(cudaStreamCreateWithFlags(&B, cudaStreamNonBlocking));
  int *Early = onDevice<int>();
  touch<<<1, 4, 0, A>>>(Early);
  OK(cudaFreeAsync(Early, B));
  expect(cudaErrorIllegalAddress);
  // CHECK: another device's memory
  int *First = onDevice<int>();
  OK(cudaSetDevice(1));
  touch<<<1, 4>>>(First);
  expect(cudaErrorIllegalAddress);
  // CHECK: kernel 'sneak'{{.*}} writes 4 bytes {{.*}} a copy of host data that does not come back
  sneak<<<1, 1>>>(onDevice<int *>());
  expect(cudaErrorIllegalAddress);
  // CHECK: does not support the inline PTX 'movmatrix.sync
  assembly<<<1, 1>>>(onDevice<int>());
  expect(cudaErrorNotSupported);
  // CHECK: has trapped
  trap<<<1, 1>>>();
  expect(cudaErrorLaunchFailure);
}
