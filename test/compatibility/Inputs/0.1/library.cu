// Uses each attribute and each function of Ferry 0.1, and each way in which a
// launch carries data. check() returns the number of wrong results.
#include <cstdio>
#include <ferry/ferry.h>
#include <optional>
#include <string>
#include <vector>

#ifndef __FERRY__
#error the plugin is not loaded
#endif

struct Row {
  float *Values;
  size_t Length;
};
template <> struct ferry::container_traits<Row> {
  using element_type = float;
  static const float *data(const Row &R) { return R.Values; }
  static size_t size(const Row &R) { return R.Length; }
};

int Small;
std::vector<std::string> Words;
std::optional<int> Maybe;
Row Custom;
[[ferry::manual]] int Manual[2000];
[[ferry::writeback]] std::vector<int> Written(2);

[[ferry::inline("always")]] int twice(int X) { return 2 * X; }
[[ferry::inline(100)]] int thrice(int X) { return 3 * X; }
[[ferry::inline("never")]] int same(int X) { return X; }
[[ferry::forceinline]] int next(int X) { return X + 1; }
int side() { return 1; }
[[ferry::overlay(side, "taint")]] __device__ int deviceSide() { return 2; }

template <class Body> __global__ void store(int *Out, Body Compute) {
  *Out = Compute();
}
__global__ void node(int *Out) { *Out = Small + Words[1][2]; }

static int *Out;
static int differs(const char *What, int Wanted) {
  int Got = -1;
  cudaMemcpy(&Got, Out, sizeof Got, cudaMemcpyDeviceToHost);
  if (Got != Wanted)
    std::printf("%s: %d, not %d\n", What, Got, Wanted);
  return Got != Wanted;
}
#define WRONG(Wanted, ...)                                                     \
  (store<<<1, 1>>>(Out, [&] __device__ { return int(__VA_ARGS__); }),          \
   differs(#__VA_ARGS__, Wanted))

extern "C" int check() {
  cudaMalloc(&Out, sizeof *Out);
  float Floats[] = {1, 2, 7};
  int Local = 5;
  Small = 3;
  Words = {"short", "a string that is too long for its own object"};
  Maybe = 4;
  Custom = {Floats, 3};
  Manual[1999] = 8;
  int Wrong = WRONG(19, next(same(thrice(twice(Small)))));
  Wrong += WRONG('s' + 4, Words[1][2] + *Maybe);
  Wrong += WRONG(12, Custom.Values[2] + Local);
  Wrong += WRONG(2, side());
  Wrong += WRONG(8, Manual[Small * 666 + 1]);
  Manual[1999] = 9;
  ferry::touch(Manual);
  Wrong += WRONG(9, Manual[Small * 666 + 1]);
  Wrong += WRONG(6, Written[1] = 6);
  Wrong += Written[1] != 6;

  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaGraphExec_t Executable;
  void *Arguments[] = {&Out};
  cudaGraphNodeParams Parameters = {cudaGraphNodeTypeKernel};
  Parameters.kernel.func = reinterpret_cast<void *>(node);
  Parameters.kernel.gridDim = Parameters.kernel.blockDim = dim3(1);
  Parameters.kernel.kernelParams = Arguments;
  cudaGraphCreate(&Graph, 0);
#if CUDART_VERSION >= 13000
  cudaGraphAddNode(&Node, Graph, nullptr, nullptr, 0, &Parameters);
#else
  cudaGraphAddNode(&Node, Graph, nullptr, 0, &Parameters);
#endif
  cudaGraphInstantiate(&Executable, Graph, 0);
  Small = 100;
  cudaGraphLaunch(Executable, nullptr);
  return Wrong + differs("a graph", 3 + 's');
}
