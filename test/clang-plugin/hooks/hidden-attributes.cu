// HiddenCUDAAttrs keeps Clang from emitting these functions until the end of the
// file. Had it emitted them at once, it would have folded the calls to 2 before
// it saw the overlay.
// RUN: %{minimal} --cuda-device-only -S -emit-llvm %s -o - | FileCheck %s

constexpr int next(int X) { return X + 1; }

// CHECK-LABEL: define {{.*}}ptx_kernel void @kernel(
// CHECK: store i32 101
extern "C" __global__ void kernel(int *Out) {
  const int Value = next(1);
  *Out = Value;
}

// CHECK-LABEL: define {{.*}}@helper(
// CHECK: ret i32 101
extern "C" __device__ int helper() { return next(1); }

[[ferry::overlay(next, "executable")]] __device__ int further(int X) {
  return X + 100;
}
