// HostDeviceScope sets CUDAIsDevice and GPUExcludeWrongSideOverloads while Sema is
// in device code. A host function is then viable, but loses to any function that
// the device can call, so that both sides resolve a call as stock Clang does.
// RUN: %{verify} %s
// expected-no-diagnostics

char hostOnly(double);
char orDevice(double);
__device__ long orDevice(float);
char orBoth(double);
__host__ __device__ long orBoth(float);

__global__ void kernel() {
  static_assert(sizeof(hostOnly(1.0)) == sizeof(char));
  static_assert(sizeof(orDevice(1.0)) == sizeof(long), "needs CUDAIsDevice");
  static_assert(sizeof(orBoth(1.0)) == sizeof(long), "needs both options");
}

// After the kernel, both options are as they were.
__host__ __device__ void after() {
  static_assert(sizeof(orBoth(1.0)) == sizeof(char));
#ifndef __CUDA_ARCH__
  static_assert(sizeof(orDevice(1.0F)) == sizeof(char));
#endif
}
