// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off

int Gain = 2;
__global__ void plain() {}
__global__ void __launch_bounds__(64) reads() { if (!threadIdx.x) printf("gain %d\n", Gain); }
plain<<<1, 2048>>>();
// CHECK: error: CUDA refused the launch of 'plain': {{.*}}; it has 2048 threads in a block, and the limit is 1024
// The error stays for the program, and is reported once.
1 + 1
// CHECK-NEXT: {{^}}2{{$}}
cudaGetLastError() != cudaSuccess
// CHECK-NEXT: true
reads<<<1, 128>>>(); reads<<<1, 64>>>();
// CHECK-NEXT: gain 2
// CHECK-NEXT: error: CUDA refused the launch of 'reads': {{.*}}; it has 128 threads in a block, and the limit is 64
plain<<<0, 1>>>();
// CHECK-NEXT: error: {{.*}}; each dimension must be at least 1
plain<<<dim3(1, 70000), 1>>>();
// CHECK-NEXT: error: {{.*}}; it has 70000 blocks in y, and the limit is 65535
plain<<<1, 1, 100000>>>();
// CHECK-NEXT: error: {{.*}}; it has 100000 bytes of dynamic shared memory, and the limit is 49152
%timeit plain<<<1, 2048>>>();
// CHECK-NEXT: error: CUDA refused the launch of 'plain'

// A cell that takes the error has dealt with it.
plain<<<1, 2048>>>(); printf("seen %d\n", cudaGetLastError() != cudaSuccess);
// CHECK-NEXT: seen 1

// Thrust takes the error too, but tells nobody.
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
thrust::device_vector<int> OnDevice(4, 1);
plain<<<1, 2048>>>(); thrust::host_vector<int> OnHost = OnDevice;
// CHECK-NEXT: error: CUDA refused the launch of 'plain'

// Later work is not blamed for an error that was reported.
plain<<<1, 2048>>>();
// CHECK-NEXT: error: CUDA refused the launch of 'plain'
thrust::reduce(OnDevice.begin(), OnDevice.end())
// CHECK-NEXT: {{^}}4{{$}}
plain<<<1, 2048>>>();
// CHECK-NEXT: error: CUDA refused the launch of 'plain'
plain<<<1, 1>>>(); cudaGetLastError()
// CHECK-NEXT: cudaSuccess
