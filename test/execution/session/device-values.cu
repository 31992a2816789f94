// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=wrong
// clang-format off

#include <thrust/device_vector.h>
struct Settings { int Steps; float Gains[2]; };
__device__ int Count = 7;
static __constant__ Settings Now = {3, {0.5f, 2}};
namespace deep { template <class T> __device__ T Each = 4; }
__device__ long Many[1 << 20] = {};
__global__ void add() { ++Count; ++deep::Each<short>; Many[1] = 9; }
add<<<1, 1>>>(); Count
// CHECK: {{^}}8{{$}}
Now
// CHECK-NEXT: {3, {0.5, 2}}
Now.Gains[1]
// CHECK-NEXT: {{^}}2{{$}}
deep::Each<short>
// CHECK-NEXT: {{^}}5{{$}}
Many
// CHECK-NEXT: {0, 9, {{(0, )+}}...}

Settings *Placed; cudaMalloc(&Placed, sizeof *Placed); cudaMemcpyFromSymbol(Placed, Now, sizeof Now, 0, cudaMemcpyDeviceToDevice);
Placed->Gains
// CHECK-NEXT: {0.5, 2}
thrust::device_vector<float2> Points(std::vector<float2>{{1, 0.1f}, {3, 4}});
Points
// CHECK-NEXT: {{[{][{]}}1, 0.1}, {3, 4}}
Points[1]
// CHECK-NEXT: {3, 4}

// A plain access does not compile, and so changes nothing.
int Copy = Count;
// CHECK-NEXT: error: ferry: the host cannot read or write 'Count', which is on the device
Now.Gains[0] = 1;
// CHECK: error: ferry: the host cannot read or write 'Now'
sizeof(Now.Gains[0] + 1)
// CHECK: {{^}}4{{$}}

// A function may run on either side, so its access is caught when it happens.
int count() { return Count; }
const char *Bad = "w" "rong";
printf("%d %s\n", count(), Bad);
// CHECK-NEXT: error: the host cannot read or write 'Count'
void show(const float *X) { printf("%g %s\n", *X, Bad); }
show(Now.Gains);
// CHECK-NEXT: error: the host cannot read or write 'Now'
std::vector<long> Fetched(Many, Many + 4096);
// CHECK-NEXT: error: the host cannot read or write 'Many'
// CHECK-NEXT: this leaves 'Fetched' without a value
int cached() { static int Once = count(); return Once; }
cached()
// CHECK-NEXT: error: the host cannot read or write 'Count'
cached()
// CHECK-NEXT: error: the host cannot read or write 'Count'
Many[5] + 0 * count()
// CHECK-NEXT: error: ferry: the host cannot read or write 'Many'
__global__ void report() { printf("device %d\n", count()); }
report<<<1, 1>>>();
// CHECK: device 8
threadIdx
// CHECK-NEXT: error: ferry: this variable has a value only in a kernel
