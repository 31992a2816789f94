// Two bugs that the simulator finds. With an argument, it runs the race.

int next(const int *In, int I) { return In[I + 1]; }

__global__ void shift(int *Out, const int *In) {
  Out[threadIdx.x] = next(In, threadIdx.x);
}

__global__ void reverse(int *Out) {
  __shared__ int Tile[64];
  Tile[threadIdx.x] = threadIdx.x;
  Out[threadIdx.x] = Tile[63 - threadIdx.x];
}

int main(int Words, char **) {
  int *In = nullptr, *Out = nullptr;
  cudaMalloc(&In, 64 * sizeof(int));
  cudaMalloc(&Out, 64 * sizeof(int));
  if (Words > 1)
    reverse<<<1, 64>>>(Out);
  else
    shift<<<1, 64>>>(Out, In);
  return cudaDeviceSynchronize() != cudaSuccess;
}
