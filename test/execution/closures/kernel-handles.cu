// Each call that takes a kernel also takes its cudaKernel_t. Shared memory that
// Ferry adds does not count against the default limit.
// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
#include "expect.h"

int Gain;
int times(int X) { return Gain * X; }
int plus(int X) { return Gain + X; }

template <int Copy> __global__ void scale(int *Out) {
  extern __shared__ int Room[];
  Room[0] = Gain;
  *Out = Room[0];
}
template <int Copy> __global__ void indirect(int *Out, bool Which) {
  extern __shared__ int Room[];
  int (*volatile Chosen)(int) = Which ? times : plus;
  Room[0] = Chosen(5);
  *Out = Room[0];
}

int runNode(const cudaKernelNodeParams &Parameters, int *Out) {
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  cudaGraphExec_t Executable;
  OK(cudaGraphCreate(&Graph, 0));
  OK(cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Parameters));
  OK(cudaGraphInstantiate(&Executable, Graph, 0));
  OK(cudaGraphLaunch(Executable, nullptr));
  return result(Out);
}

void checkHandles(int *Out) {
  constexpr auto MostDynamic = cudaFuncAttributeMaxDynamicSharedMemorySize;
  cudaKernel_t Kernel;
  OK(cudaGetKernel(&Kernel, reinterpret_cast<const void *>(scale<0>)));
  void *Handle = Kernel, *Arguments[] = {&Out};
  Gain = 1;
  OK(cudaLaunchKernel(Handle, 1, 1, Arguments, 4, nullptr));
  EXPECT(result(Out) == 1);
  Gain = 2;
  cudaLaunchConfig_t How = {1, 1, 4, nullptr, nullptr, 0};
  OK(cudaLaunchKernelExC(&How, Handle, Arguments));
  EXPECT(result(Out) == 2);
  Gain = 3;
  OK(cudaLaunchCooperativeKernel(Handle, 1, 1, Arguments, 4, nullptr));
  EXPECT(result(Out) == 3);
  Gain = 4;
  EXPECT(runNode({Handle, 1, 1, 4, Arguments, nullptr}, Out) == 4);

  int Blocks = 0;
  cudaFuncAttributes Found;
  OK(cudaFuncSetAttribute(Handle, MostDynamic, 60000));
  OK(cudaFuncGetAttributes(&Found, Handle));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, Handle, 32, 60000));
  EXPECT(Found.maxDynamicSharedSizeBytes == 60000 && Blocks > 0);
  Gain = 5;
  scale<0><<<1, 1, 60000>>>(Out);
  EXPECT(result(Out) == 5);

  OK(cudaGetKernel(&Kernel, reinterpret_cast<const void *>(scale<1>)));
  OK(cudaKernelSetAttributeForDevice(Kernel, MostDynamic, 60000, 0));
  Gain = 6;
  scale<1><<<1, 1, 60000>>>(Out);
  EXPECT(result(Out) == 6);
}

int main() {
  int *Out = onDevice<int>();
#if CUDART_VERSION >= 12080
  checkHandles(Out);
#endif

  constexpr unsigned Default = 48 << 10;
  bool Which = true;
  Gain = 3;
  indirect<0><<<1, 1, Default>>>(Out, Which);
  EXPECT(result(Out) == 15);
  void *Arguments[] = {&Out, &Which};
  Gain = 4;
  EXPECT(runNode({reinterpret_cast<void *>(indirect<1>), 1, 1, Default,
                  Arguments, nullptr},
                 Out) == 20);
  int Blocks = 0, Most = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, indirect<2>, 32,
                                                   Default));
  EXPECT(Blocks > 0);

  // CHECK: kernel 'indirect<0>' cannot have that much dynamic shared memory
  OK(cudaDeviceGetAttribute(&Most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  EXPECT(cudaFuncSetAttribute(indirect<0>,
                              cudaFuncAttributeMaxDynamicSharedMemorySize,
                              Most) == cudaErrorInvalidValue);
}
