// Runs one workload of simulator.py, and checks its result on the host.
#include "expect.h"
#include <algorithm>
#include <random>
#include <vector>

#ifdef SORT
#include <thrust/device_vector.h>
#include <thrust/sort.h>

int main() {
  std::vector<int> Keys(100000), Sorted(Keys.size());
  std::generate(Keys.begin(), Keys.end(), std::mt19937(1));
  thrust::device_vector<int> OnDevice(Keys.begin(), Keys.end());
  thrust::sort(OnDevice.begin(), OnDevice.end());
  thrust::copy(OnDevice.begin(), OnDevice.end(), Sorted.begin());
  std::sort(Keys.begin(), Keys.end());
  EXPECT(Sorted == Keys);
}
#else
constexpr int Size = 256, Tile = 16;

__global__ void multiply(const float *A, const float *B, float *C) {
  __shared__ float Left[Tile][Tile], Right[Tile][Tile];
  int X = threadIdx.x, Y = threadIdx.y;
  int Column = blockIdx.x * Tile + X, Row = blockIdx.y * Tile + Y;
  float Sum = 0;
  for (int Start = 0; Start < Size; Start += Tile) {
    Left[Y][X] = A[Row * Size + Start + X];
    Right[Y][X] = B[(Start + Y) * Size + Column];
    __syncthreads();
    for (int K = 0; K < Tile; ++K)
      Sum += Left[Y][K] * Right[K][X];
    __syncthreads();
  }
  C[Row * Size + Column] = Sum;
}

int main() {
  std::vector<float> A(Size * Size), C(A.size());
  std::generate(A.begin(), A.end(),
                [Draw = std::mt19937(1)]() mutable { return Draw() % 16; });
  const size_t Bytes = A.size() * sizeof(float);
  float *In = onDevice<float>(A.size()), *Out = onDevice<float>(A.size());
  OK(cudaMemcpy(In, A.data(), Bytes, cudaMemcpyHostToDevice));
  multiply<<<dim3(Size / Tile, Size / Tile), dim3(Tile, Tile)>>>(In, In, Out);
  OK(cudaMemcpy(C.data(), Out, Bytes, cudaMemcpyDeviceToHost));
  for (int I = 0; I < Size * Size; ++I) {
    float Sum = 0;
    for (int K = 0; K < Size; ++K)
      Sum += A[I / Size * Size + K] * A[K * Size + I % Size];
    EXPECT(C[I] == Sum);
  }
}
#endif
