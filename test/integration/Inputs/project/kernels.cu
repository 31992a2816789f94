#include <cuda/std/array>

extern int Gain;
#ifdef SEPARABLE
__device__ int scale(int);
#else
int scale(int X) { return Gain * X; }
#endif
__global__ void apply(int *Out, cuda::std::array<int, 1> In) {
  *Out = scale(In[0]);
}

int onDevice(int X) {
  int *Out = nullptr, Result = -1;
  cudaMalloc(&Out, sizeof Result);
  apply<<<1, 1>>>(Out, {X});
  cudaMemcpy(&Result, Out, sizeof Result, cudaMemcpyDeviceToHost);
  return Result;
}
