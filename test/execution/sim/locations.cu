// A fault says where it happened, and how far from what.
// REQUIRES: sim
// RUN: %{build} -gline-tables-only %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s --check-prefixes=CHECK,HOST
// Device code has its lines without any flag.
// RUN: %{build} %s -o %t.bare
// RUN: not --crash %t.bare 2>&1 | FileCheck %s
#include "expect.h"
#include <cooperative_groups.h>
#include <vector>

// CHECK: thread: [0,0,0]: reads 4 bytes at {{.*}} outside its allocation
// CHECK-NEXT: in at at {{.*}}locations.cu:[[#@LINE+3]]:
// CHECK-NEXT: in outlined at {{.*}}locations.cu:[[#@LINE+3]]:
// CHECK-NEXT: in fetch at {{.*}}locations.cu:[[#@LINE+3]]:
int at(const int *P, int I) { return P[I]; }
[[gnu::noinline]] int outlined(const int *P, int I) { return at(P, I) + 1; }
__global__ void fetch(int *P, int I) { *P = outlined(P, I); }

__global__ void tile(int *Out, int I) {
  __shared__ int Tile[8];
  extern __shared__ int Dynamic[];
  Tile[threadIdx.x] = Dynamic[threadIdx.x] = 1;
  __syncthreads();
  *Out = Tile[I];
}
__global__ void local(int *Out, int I) {
  int Own[4] = {Out[0], Out[1], Out[2], Out[3]};
  *Out = Own[I];
}
__device__ int First[4], Second[4];
__global__ void variables(int I) { First[I] = Second[0]++; }
struct {
  std::vector<int> Rows = std::vector<int>(100), More = Rows;
} Table;
__global__ void captured(int *Out, int I) {
  *Out = Table.Rows[I] + Table.More[0];
}
__global__ void heap(int **Slot) {
  if (!*Slot)
    return free(*Slot = static_cast<int *>(malloc(12)));
  **Slot = 1;
}
int twice(int X) { return 2 * X; }
__global__ void call(int *Out, int (*Function)(int)) { *Out = Function(1); }
__global__ void callStored(int *Out, int (**Function)(int)) {
  *Out = (*Function)(1);
}
__global__ void barriers(int *Out, int Split) {
  if (threadIdx.x < Split) {
    Out[0] = 1, __nvvm_bar_sync(0), Out[2] = 1;
  } else {
    Out[1] = 2, __nvvm_bar_sync(1), Out[3] = 5;
  }
}
__global__ void branches(int *Out, int Split) {
  if (threadIdx.x < Split) {
    atomicAdd(Out, 1), __syncthreads(), atomicOr(Out, 1);
  } else {
    Out[threadIdx.x] = 2, __syncthreads(), Out[threadIdx.x] *= 5;
  }
}
__global__ void copy(float4 *P) { P[0] = P[1]; }
__global__ void wholeGrid() { cooperative_groups::this_grid().sync(); }

void expect(cudaError_t Error = cudaErrorIllegalAddress) {
  EXPECT(cudaDeviceSynchronize() == Error && cudaGetLastError() == Error);
  OK(cudaDeviceReset());
}

int main() {
  int *P = nullptr;
  // CHECK-NEXT: is 399968 bytes past the end of an allocation, which has 32 bytes.
  // CHECK-NEXT: It was allocated
  // HOST: in main at {{.*}}locations.cu:[[#@LINE+1]]:
  OK(cudaMalloc(&P, 32));
  fetch<<<1, 1>>>(P, 100000);
  expect();
  // CHECK: is 8 bytes before the start of an allocation
  fetch<<<1, 1>>>(onDevice<int>(8), -2);
  expect();
  // CHECK: which is freed memory
  // CHECK: is at byte 4 of an allocation, which has 32 bytes.
  // CHECK: It was freed
  // HOST-NEXT: in main at {{.*}}locations.cu:[[#@LINE+1]]:
  OK(cudaFreeAsync(P = onDevice<int>(8), nullptr));
  fetch<<<1, 1>>>(P, 1);
  expect();
  // CHECK: is 768 bytes past the end of an allocation, which has 1024 bytes.
  int *Next = nullptr;
  OK(cudaMallocHost(&P, 1024));
  OK(cudaMallocHost(&Next, 1024));
  fetch<<<1, 1>>>(P, 448);
  expect();
  // CHECK: misaligned, since it is no multiple of 16
  copy<<<1, 1>>>(reinterpret_cast<float4 *>(onDevice<float>(16) + 1));
  expect(cudaErrorMisalignedAddress);
  // CHECK: which is reached through a null pointer
  fetch<<<1, 1>>>(nullptr, 5000);
  expect();

  // CHECK: is just past the end of the shared variable 'Tile', which has 32 bytes.
  tile<<<1, 8, 32>>>(onDevice<int>(), 8);
  expect();
  // CHECK: thread: [7,0,0]: writes 4 bytes
  // CHECK: runs 2 bytes past the end of the dynamic shared memory, which has 30 bytes.
  tile<<<1, 8, 30>>>(onDevice<int>(), 0);
  expect();
  // CHECK: is 4 bytes past the end of a local variable, which has 16 bytes.
  local<<<1, 1>>>(onDevice<int>(4), 5);
  expect();
  // CHECK: is 240 bytes past the end of the variable 'First'
  variables<<<1, 1>>>(64);
  expect();
  // CHECK: is 8 bytes past the end of the copy of 'Table.Rows', which has 400 bytes.
  captured<<<1, 1>>>(onDevice<int>(), 102);
  expect();
  // Unless operator[] is inlined, only the nearest copy is known.
  // CHECK: is {{39600|39136}} bytes past the end of the copy of 'Table.{{Rows|More}}'
  captured<<<1, 1>>>(onDevice<int>(), 10000);
  expect();
  // CHECK: which is freed memory
  // CHECK: It was freed
  // CHECK: in heap at {{.*}}locations.cu
  int **Slot = onDevice<int *>();
  heap<<<1, 1>>>(Slot);
  heap<<<1, 1>>>(Slot);
  expect();

  // A host function's address is translated in an argument, but not in device
  // memory.
  int (*OnHost)(int) = twice;
  void *Arguments[] = {&(P = onDevice<int>()), &OnHost};
  OK(cudaLaunchKernel(call, 1, 1, Arguments));
  EXPECT(result(P) == 2);
  // CHECK: calls {{.*}}, which is not a function of this device
  // CHECK-NEXT: in callStored at {{.*}}locations.cu
  auto *Stored = onDevice<decltype(OnHost)>();
  OK(cudaMemcpy(Stored, &OnHost, sizeof OnHost, cudaMemcpyHostToDevice));
  callStored<<<1, 1>>>(P, Stored);
  expect(cudaErrorInvalidPc);
  // CHECK: at different barriers or warp operations; this one is at barrier 0
  // CHECK: Another is at barrier 1, in block: [0,0,0], thread: [32,0,0]
  barriers<<<1, 64>>>(onDevice<int>(4), 32);
  expect(cudaErrorLaunchFailure);
  // CHECK: the threads of one warp wait at different barriers
  branches<<<1, 64>>>(onDevice<int>(64), 5);
  expect(cudaErrorLaunchFailure);
  // CHECK: warning: its block's warps meet at different __syncthreads()
  branches<<<1, 64>>>(onDevice<int>(64), 32);
  expect(cudaSuccess);
  // CHECK: A kernel that synchronizes its grid needs cudaLaunchCooperativeKernel.
  wholeGrid<<<2, 32>>>();
  expect(cudaErrorLaunchFailure);

  // CHECK: the host reads device memory at
  // HOST-NEXT: in main at {{.*}}locations.cu:[[#@LINE+2]]:
  // CHECK: is at byte 8 of an allocation, which has 16 bytes.
  return onDevice<int>(4)[2];
}
