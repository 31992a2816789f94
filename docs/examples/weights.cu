// The kernel that docs/internals/capture.md follows.

#include <cstdio>
#include <vector>

std::vector<float> weights = {1, 2, 3};
float gain = 2;

__global__ void scale(float *out) {
  out[threadIdx.x] = weights[threadIdx.x] * gain;
}

int main() {
  float result[3], *out;
  cudaMalloc(&out, sizeof result);
  scale<<<1, 3>>>(out);
  cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%g %g %g\n", result[0], result[1], result[2]);
  return result[2] != 6;
}
