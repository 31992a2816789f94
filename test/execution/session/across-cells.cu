// RUN: %{repl} %s | FileCheck %s --match-full-lines
// clang-format off

#include <algorithm>
#include <cmath>
#include <vector>
float *Out;
cudaMalloc(&Out, 64 * sizeof(float));
float result(int I = 0) {
  float Value = -1;
  cudaMemcpy(&Value, Out + I, sizeof Value, cudaMemcpyDeviceToHost);
  return Value;
}
template <class F> __global__ void apply(F Body) { Out[threadIdx.x] = Body(); }

float Gain = 2;
__global__ void readGain() { *Out = Gain; }
readGain<<<1, 1>>>();
result()
// CHECK: 2
Gain = 3;
readGain<<<1, 1>>>();
result()
// CHECK-NEXT: 3

float ordinary(float X) {
  return std::max(X, 1.f) * Gain;
}
__device__ float root(float X) { return sqrtf(X) + erff(0); }
template <class T> __device__ T twice(T X) { return X + X; }
__global__ void callEarlier(float X) { *Out = twice(root(X)) + ordinary(X); }
callEarlier<<<1, 1>>>(16);
result()
// CHECK-NEXT: 56

apply<<<1, 2>>>([] __device__ { return twice(int(threadIdx.x)) + 5; });
result(1)
// CHECK-NEXT: 7
auto Kept = [] { return Gain + 1; };
apply<<<1, 1>>>(Kept);
result()
// CHECK-NEXT: 4
{
  int Local = 8;
  apply<<<1, 1>>>([&] { return Local; });
}
result()
// CHECK-NEXT: 8

std::vector<float> Weights = {1, 2, 3};
__global__ void sum() {
  *Out = 0;
  for (float W : Weights)
    *Out += W;
}
Weights.push_back(4);
sum<<<1, 1>>>();
result()
// CHECK-NEXT: 10

[[ferry::writeback]] int Hits;
__global__ void hit() { atomicAdd(&Hits, 1); }
hit<<<2, 8>>>();
cudaDeviceSynchronize();
Hits
// CHECK-NEXT: 16

cudaStream_t Stream;
cudaStreamCreate(&Stream);
extern __shared__ float Dynamic[];
__global__ void reverse() {
  __shared__ float Fixed[4];
  Fixed[threadIdx.x] = Dynamic[threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Fixed[3 - threadIdx.x] + Dynamic[3 - threadIdx.x];
}
reverse<<<1, 4, 16, Stream>>>();
result()
// CHECK-NEXT: 6

struct Shape {
  virtual ~Shape() = default;
  virtual int sides() { return 0; }
};
struct Square : Shape {
  int sides() override;
};
int Square::sides() { return 4; }
Shape *Some = new Square;
Some->sides()
// CHECK-NEXT: 4
int next() {
  static int Count;
  return ++Count;
}
next();
next()
// CHECK-NEXT: 2
__global__ void say() {
  printf("from thread %d\n", threadIdx.x);
}
say<<<1, 1>>>();
// CHECK-NEXT: from thread 0

// Cells that lie far apart in memory can both catch exceptions.
#include <stdexcept>
#include <sys/mman.h>
void fail() { std::vector<int> Held(1); throw std::runtime_error("far"); }
for (int I = 0; I < 65536; ++I) mmap(nullptr, I % 2 ? 4096 : 1 << 17, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
try { fail(); } catch (std::exception &E) { puts(E.what()); }
// CHECK-NEXT: far
