// The radius is read when the program runs, and is a constant in the kernel.
#include <cstdio>
#include <cstdlib>
#include <ferry/ferry.h>

[[ferry::specialize]] int radius = 1;
float gain = 1;

__global__ void blur(const float *in, float *out) {
  float sum = 0;
  for (int i = -radius; i <= radius; ++i)
    sum += in[8 + i];
  *out = gain * sum / (2 * radius + 1);
}

int main(int count, char **words) {
  float samples[17] = {0, 0, 0, 0, 0, 0, 0, 0, 15}, *in, *out, result;
  cudaMalloc(&in, sizeof samples);
  cudaMalloc(&out, sizeof result);
  cudaMemcpy(in, samples, sizeof samples, cudaMemcpyHostToDevice);
  for (int i = 1; i < count; ++i, ++gain) {
    radius = std::atoi(words[i]);
    blur<<<1, 1>>>(in, out);
    cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    std::printf("%g ", result);
  }
  std::printf("from %d variants\n", int(ferry::stats().specializations));
}
