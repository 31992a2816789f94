// A program that needs nothing from Ferry gets the same device code with it.
// RUN: %{stock} --cuda-device-only -O0 -S %s -o %t.stock && %{ferry} --cuda-device-only -O0 -S %s -o %t.ferry 2>&1 | FileCheck %s
// RUN: diff %t.stock %t.ferry
// RUN: %{stock} --cuda-device-only -O3 -S %s -o %t.stock && %{ferry} --cuda-device-only -O3 -S %s -o %t.ferry
// RUN: diff %t.stock %t.ferry
// CHECK: warning: ferry: the static local 'Calls' has a separate copy on the device
#include <thrust/device_vector.h>
#include <thrust/transform.h>

static __device__ int Hidden = 3;
const float Table[3] = {1, 2, 3};
const int &Bound = 4;
int pick(double) { return 1; }
__device__ int pick(float) { return 2; }
__host__ __device__ int count() {
  static int Calls;
  return ++Calls;
}
__global__ void run(float *Out, int I) {
  *Out = Table[I] + pick(1.0) + Hidden + pow(*Out, I) + count() + Bound;
}
void negate(thrust::device_vector<int> &V, int By) {
  thrust::transform(V.begin(), V.end(), V.begin(),
                    [=] __device__(int X) { return By - X; });
}
