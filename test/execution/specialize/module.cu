// A variant shares the variables, the code addresses and the attributes of the
// general code.
// RUN: %{build} %s -o %t && %{run} FERRY_SIM_DEVICES=2 %t 2>&1 | %{check} %s
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm && %{run} %t.nvvm 2>&1 | %{check} %s
// RUN: %{build} -fgpu-rdc %s -o %t.rdc && %{run} %t.rdc 2>&1 | %{check} %s
#include "Inputs/known.h"

[[ferry::specialize]] int Step = 2;

__device__ int Total = 1;
static __device__ int Private = 10;
__constant__ int Factors[2] = {2, 3};
__device__ const int Primes[] = {2, 3, 5, 7};
__device__ const int *Bookmark;
const __device__ int Extra[2] = {1, 2};
__device__ int ticket() {
  static int Next;
  return ++Next;
}
__global__ void advance(int Which) {
  Total += known(Step) * Factors[Which];
  Private += Primes[Which] * Extra[Which];
  Bookmark = &Primes[Step];
  ticket();
}
__global__ void report(int *Out) {
  *Out = Total * 10000 + Private * 100 + ticket() * 10 + (Bookmark - Primes);
}

void variables() {
  int *Out = onDevice<int>();
  Step = 2;
  advance<<<1, 1>>>(0);
  const int Other[] = {4, 5};
  OK(cudaMemcpyToSymbol(Factors, Other, sizeof Other));
  advance<<<1, 1>>>(0);
#ifdef __CLANG_RDC__
  constexpr int Expected = 28'20'4'3;
#else
  constexpr int Expected = 28'29'4'3;
  OK(cudaMemcpyToSymbol(Extra, Other, sizeof Other));
#endif
  Step = 3;
  advance<<<1, 1>>>(1);
  report<<<1, 1>>>(Out);
  EXPECT(result(Out) == Expected);
}

int twice(int X) { return 2 * X; }
int scaled(int X) { return known(Step) * X; }
[[ferry::specialize]] int (*Chosen)(int) = twice;
int (*Unmarked)(int) = scaled;

using Operation = int (*)(int);
__device__ int negated(int X) { return -X; }
__device__ Operation OnDevice = negated;
__global__ void apply(double *Out, [[ferry::specialize]] Operation Apply) {
  *Out = known(Apply(5));
}

struct Shape {
  virtual __device__ int corners() const { return 0; }
};
struct Square : Shape {
  __device__ int corners() const override { return 4; }
};
__device__ Shape *Made[2];
__global__ void make() { Made[0] = new Square; }
__global__ void use(double *Out) {
  *Out = Made[0]->corners() * known(Step);
  Made[1] = new Square;
}
__global__ void useOther(double *Out) { *Out = Made[1]->corners(); }

void functions() {
  auto Call = [] __device__() -> double {
    return Chosen ? known(Chosen(5)) + 100 * Unmarked(1) : 0;
  };
  EXPECT(evaluate(Call) == 310 && added() == 1);
  Unmarked = twice;
  EXPECT(evaluate(Call) == 210 && added() == 0);
  Chosen = scaled;
  EXPECT(evaluate(Call) == 215 && added() == 1);
  Chosen = nullptr;
  EXPECT(evaluate(Call) == 0 && added() == 1);

  double *Out = onDevice<double>();
  Operation Address;
  OK(cudaMemcpyFromSymbol(&Address, OnDevice, sizeof Address));
  apply<<<1, 1>>>(Out, Address);
  EXPECT(result(Out) == -5);
  make<<<1, 1>>>();
  use<<<1, 1>>>(Out);
  EXPECT(result(Out) == 12);
  useOther<<<1, 1>>>(Out);
  EXPECT(result(Out) == 4);
}

__global__ __launch_bounds__(64) void shared(double *Out, int Last) {
  extern __shared__ char Bytes[];
  __shared__ int Own[64];
  Own[threadIdx.x] = threadIdx.x;
  if (!threadIdx.x)
    Bytes[Last] = known(Step);
  __syncthreads();
  if (threadIdx.x == 1)
    *Out = Bytes[Last] + Own[63];
}

void attributes() {
  double *Out = onDevice<double>();
  shared<<<1, 64, 100>>>(Out, 99);
  EXPECT(result(Out) == 66);
  shared<<<1, 65, 100>>>(Out, 99);
  EXPECT(cudaGetLastError() != cudaSuccess);
  OK(cudaFuncSetCacheConfig(shared, cudaFuncCachePreferShared));
  for (int Size : {80000, 60000}) {
    OK(cudaFuncSetAttribute(shared, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            Size));
    shared<<<1, 64, Size>>>(Out, Size - 1);
    EXPECT(result(Out) == 66);
    shared<<<1, 64, Size + 1>>>(Out, 0);
    EXPECT(cudaGetLastError() != cudaSuccess);
  }
}

int fibonacci(int N) {
  return N < 2 ? known(Step) : fibonacci(N - 1) ^ (fibonacci(N - 2) + N);
}
int plainFibonacci(int N) {
  return N < 2 ? 3 : plainFibonacci(N - 1) ^ (plainFibonacci(N - 2) + N);
}

int main() {
  int Devices = 0;
  OK(cudaGetDeviceCount(&Devices));
  for (int Device = Devices; Device--;) {
    OK(cudaSetDevice(Device));
    variables();
    OK(cudaDeviceReset());
    variables();
  }
  EXPECT(added() == 2);
#ifndef __CLANG_RDC__
  functions();
#endif
  attributes();
  volatile int Depth = 12;
  const int N = Depth;
  EXPECT(DEVICE(fibonacci(N)) == plainFibonacci(N));
  // CHECK-NOT: ferry:
  // CHECK: step 3
  DEVICE(std::fprintf(stderr, "step %d\n", known(Step)), 0);
}
