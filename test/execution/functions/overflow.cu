// A stack overflow is a trap that names the function and the limit. The
// simulator has stacks of its own.
// REQUIRES: gpu
// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm
// RUN: %{run} %t.nvvm 2>&1 | %{check} %s
// RUN: %{build} -fgpu-rdc %s -o %t.rdc
// RUN: %{run} %t.rdc 2>&1 | %{check} %s
#include "expect.h"

int sum(int Depth) {
  volatile int Scratch[32];
  Scratch[Depth % 32] = Depth;
  return Depth ? sum(Depth - 1) + Scratch[Depth % 32] : 0;
}
__global__ void run(int *Out, int Depth) { *Out = sum(Depth); }

int main() {
  int *Out = onDevice<int>();
  run<<<1, 1>>>(Out, 63);
  EXPECT(result(Out) == sum(63));

  // The check follows the limit when the program raises it, also in a graph.
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  run<<<1, 1, 0, cudaStreamPerThread>>>(Out, 250);
  OK(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 64 << 10));
  OK(cudaGraphInstantiate(&Executable, Graph, 0));
  OK(cudaGraphLaunch(Executable, nullptr));
  EXPECT(result(Out) == sum(250));
  // CHECK: the kernel overflowed its stack in 'sum'; raise cudaLimitStackSize
  run<<<1, 1>>>(Out, 100000);
  EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
}
