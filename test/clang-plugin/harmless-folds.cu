// Stock Clang's code may call what has no body, if the optimizer folds the call
// or a later link supplies it. Ferry leaves such code as it is.
// RUN: %{stock} --cuda-device-only -O2 -S %s -o %t.stock && %{ferry} --cuda-device-only -O2 -S %s -o %t.ferry
// RUN: diff %t.stock %t.ferry
// RUN: FileCheck %s < %t.ferry
// CHECK: .extern .func {{.*}} _Z9elsewherei

__device__ int elsewhere(int);
static __device__ double power(double X, double Y) {
  return __builtin_pow(X, Y);
}

__global__ void run(double *Out) {
  Out[0] = power(Out[0], 0.5 + 1.5);
  Out[1] = __builtin_pow(Out[1], 2.0);
  Out[2] = elsewhere(1);
}
