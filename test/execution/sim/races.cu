// A race is reported with both lines, and what only looks like one is not.
// REQUIRES: sim
// RUN: %{build} -w %s -o %t
// RUN: %t 2>&1 | FileCheck %s --implicit-check-not='data race'
// RUN: env FERRY_SIM_RACES=off %t 2>&1 | count 0
// RUN: not env FERRY_SIM_RACES=error %t 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not env FERRY_SIM_RACES=yes %t 2>&1 | FileCheck %s --check-prefix=TYPO
// ERROR: kernel 'reverse'{{.*}}]: data race:
// ERROR: expected (cudaDeviceSynchronize()) == cudaSuccess
// TYPO: FERRY_SIM_RACES is 'yes', but must be warn, error or off
#include "expect.h"

// CHECK: kernel 'reverse', block: [0,0,0], thread: [32,0,0]: warning: data race: writes byte 128 of the shared variable 'Tile'
// CHECK-NEXT: races.cu:[[#@LINE+5]]:
// CHECK-NEXT: It was read by block: [0,0,0], thread: [31,0,0]
// CHECK-NEXT: races.cu:[[#@LINE+4]]:
__global__ void reverse(int *Out) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = threadIdx.x;
  Out[threadIdx.x] = Tile[threadIdx.x < 32 ? 63 - threadIdx.x : threadIdx.x];
}

// The barrier at the end of a round is missing.
// CHECK: kernel 'rounds'{{.*}} data race: {{.*}} 'Tile'
__global__ void rounds(int *Out, int Count) {
  __shared__ int Tile[64];
#pragma nounroll
  for (int Round = 0; Round < Count; ++Round) {
    Tile[threadIdx.x] = Round;
    __syncthreads();
    Out[threadIdx.x] += Tile[63 - threadIdx.x];
  }
}

// __syncwarp() orders only the lanes of one warp.
// CHECK: kernel 'neighbours'{{.*}} thread: [32,0,0]: warning: data race: reads byte 31 of
__global__ void neighbours(int *Out, int Across) {
  __shared__ char Bytes[64];
  Bytes[threadIdx.x] = threadIdx.x;
  __syncwarp();
  if (threadIdx.x % (Across ? 64 : 32))
    Out[threadIdx.x] = Bytes[threadIdx.x - 1];
}

// Atomics do not replace the barrier before the bins are read.
// CHECK: kernel 'histogram'{{.*}} data race: {{.*}} 'Bins'
__global__ void histogram(int *Out, bool Waits) {
  __shared__ int Bins[64];
  Bins[threadIdx.x] = 0;
  __syncthreads();
  for (int I = 0; I < 4; ++I)
    Out[threadIdx.x] = atomicAdd(&Bins[(threadIdx.x + I) % 4], 1);
  if (Waits)
    __syncthreads();
  if (!threadIdx.x)
    *Out = Bins[0];
}

// CHECK: kernel 'total', block: [1,0,0]{{.*}} data race: reads byte 0 of the copy of 'Total'
// CHECK-NEXT: races.cu:[[#@LINE+4]]:
// CHECK-NEXT: It was written by block: [0,0,0]
// CHECK-NEXT: races.cu:[[#@LINE+2]]:
[[ferry::writeback]] int Total;
__global__ void total() { Total += 2; }

// CHECK: kernel 'ticket'{{.*}} data race: {{.*}} 'Next'
__global__ void ticket(int *Out) {
  __shared__ int Next;
  if (!threadIdx.x)
    Next = 0;
  Out[atomicAdd(&Next, 1)] = threadIdx.x;
}

// The optimizer loads Sum in every thread, and the atomic covers both halves.
__global__ void widened(int *Out, int Count) {
  __shared__ int Sum;
  __shared__ alignas(4) short Halves[2];
  if (!threadIdx.x)
    Sum = 0;
  for (int I = 0; I < Count; ++I)
    if (!threadIdx.x)
      Sum += Out[I];
  if (threadIdx.x)
    Halves[1] = 3;
  else
    atomicOr(reinterpret_cast<unsigned *>(Halves), 2);
  __syncthreads();
  Out[threadIdx.x] = Sum + Halves[1];
}

[[ferry::writeback]] struct {
  int Found, Count, Largest, Locked;
  char Own[128];
} Results;
__global__ void harmless(int *Lock) {
  __shared__ int Same, Swapped;
  int Index = blockIdx.x * blockDim.x + threadIdx.x;
  Same = 7;
  Results.Own[Index] = Same;
  Results.Found = 1;
  atomicAdd(&Results.Count, 1);
  if (Index > Results.Largest)
    atomicMax(&Results.Largest, Index);
  for (int Old = Swapped, Seen;
       (Seen = atomicCAS(&Swapped, Old, Old + 1)) != Old;)
    Old = Seen;
  while (atomicCAS(Lock, 0, 1))
    ;
  __threadfence();
  ++Results.Locked;
  __threadfence();
  atomicExch(Lock, 0);
}

int main() {
  int *Out = onDevice<int>(64);
  neighbours<<<2, 64>>>(Out, /*Across=*/false);
  histogram<<<2, 64>>>(Out, /*Waits=*/true);
  widened<<<1, 2>>>(Out, 8);
  harmless<<<2, 64>>>(onDevice<int>());
  EXPECT(Results.Locked == 128 && Results.Largest == 127);

  reverse<<<2, 64>>>(Out);
  OK(cudaDeviceSynchronize());
  rounds<<<1, 64>>>(Out, 2);
  neighbours<<<1, 64>>>(Out, /*Across=*/true);
  histogram<<<1, 64>>>(Out, /*Waits=*/false);
  total<<<2, 1>>>();
  ticket<<<1, 64>>>(Out);
  OK(cudaDeviceSynchronize());
}
