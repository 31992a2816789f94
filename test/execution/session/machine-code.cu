// RUN: %{repl} %s 2>&1 | FileCheck %s --check-prefixes=CHECK%if nvdisasm %{,SASS%}
// clang-format off

float Gain = 2;
__global__ void tile(float *X) { __shared__ float Tile[10000]; Tile[threadIdx.x] = X[0]; __syncthreads(); X[1] = Gain * Tile[int(X[2])]; }
%sass tile
// SASS: STS
// SASS: BAR.SYNC
// SASS: FMUL
// CHECK: tile for sm_
// CHECK-NEXT: registers: {{[1-9][0-9]*}}
// CHECK-NEXT: spills: 0 bytes stored, 0 bytes loaded
// CHECK-NEXT: stack frame: 0 bytes
// CHECK-NEXT: static shared memory: 40000 bytes
// CHECK-NEXT: occupancy by threads in a block: {{.*}} 128: [[#PERCENT:]]%,
// CHECK-NOT: tile for

// CUDA's runtime agrees.
int Blocks, Most;
cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, tile, 128, 0);
cudaDeviceGetAttribute(&Most, cudaDevAttrMaxThreadsPerMultiProcessor, 0);
printf("runtime: %d\n", 100 * Blocks * 128 / Most);
// CHECK: runtime: [[#PERCENT]]

__global__ void __launch_bounds__(1024, 2) crowded(volatile double *X) {
  double Held[40];
#pragma unroll
  for (int I = 0; I < 40; ++I) Held[I] = X[I];
#pragma unroll
  for (int I = 0; I < 40; ++I) X[I] = Held[39 - I];
}
%sass
// CHECK: crowded for sm_
// CHECK-NEXT: registers: 32
// CHECK-NEXT: spills: {{[1-9][0-9]+}} bytes stored
extern "C" __global__ void __launch_bounds__(64) small() {}
%sass small
// CHECK: small for sm_
// CHECK: occupancy by threads in a block: 32: {{[0-9]+}}%, 64: {{[0-9]+}}%{{$}}
