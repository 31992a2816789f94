// What gain.cu takes without Ferry.

#include <cstdio>

float gain = 2;
__constant__ float gain_on_device;
__host__ __device__ float curve(float x) { return x * x; }
__global__ void apply(float *x) { *x = gain_on_device * curve(*x); }

void run(float *x) {
  gain = 3;
  cudaMemcpyToSymbol(gain_on_device, &gain, sizeof gain);
  apply<<<1, 1>>>(x);
}

int main() {
  float value = 4, *x;
  cudaMalloc(&x, sizeof value);
  cudaMemcpy(x, &value, sizeof value, cudaMemcpyHostToDevice);
  run(x);
  cudaMemcpy(&value, x, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%g\n", value);
  return value != 48;
}
