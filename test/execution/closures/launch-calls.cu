// RUN: %{build} -Wno-deprecated-declarations %s -o %t
// RUN: %{run} FERRY_SIM_DEVICES=2 %t
// The calls whose names or signatures differ between CUDA 12 and 13 carry data.
#include "expect.h"
#include <vector>

int Small;
std::vector<int> Large(5000);
[[ferry::writeback]] int Written;

__global__ void read(int *Out) { *Out = Small + Large[4000]; }
__global__ void write(int *) { atomicAdd(&Written, 1); }

template <class Adder> void checkNode(Adder Add) {
  int *Out = onDevice<int>();
  void *Arguments[] = {&Out};
  cudaGraphNodeParams Node = {cudaGraphNodeTypeKernel};
  Node.kernel.func = reinterpret_cast<void *>(read);
  Node.kernel.gridDim = Node.kernel.blockDim = dim3(1);
  Node.kernel.kernelParams = Arguments;
  cudaGraph_t Graph;
  cudaGraphNode_t Handle;
  cudaGraphExec_t Executable;
  OK(cudaGraphCreate(&Graph, 0));
  Small = 1, Large[4000] = 10;
  OK(Add(&Handle, Graph, &Node));
  OK(cudaGraphInstantiate(&Executable, Graph, 0));
  Small = 2, Large[4000] = 20;
  OK(cudaGraphLaunch(Executable, nullptr));
  EXPECT(result(Out) == 11);
  OK(cudaGraphExecNodeSetParams(Executable, Handle, &Node));
  OK(cudaGraphLaunch(Executable, nullptr));
  EXPECT(result(Out) == 22);
}

#if CUDART_VERSION >= 12080 && CUDART_VERSION < 13000
void checkSeveralDevices() {
  int Count = 0, Current = -1;
  OK(cudaGetDeviceCount(&Count));
  std::vector<int *> Outs(Count);
  std::vector<void *> Arguments(Count);
  std::vector<cudaLaunchParams> Launches(Count);
  for (int I = Count - 1; I >= 0; --I) {
    OK(cudaSetDevice(I));
    Outs[I] = onDevice<int>();
    Arguments[I] = &Outs[I];
    Launches[I] = {reinterpret_cast<void *>(read), 1, 1, &Arguments[I], 0};
    OK(cudaStreamCreate(&Launches[I].stream));
  }
  Small = 3, Large[4000] = 30;
  OK(cudaLaunchCooperativeKernelMultiDevice(Launches.data(), Count));
  Small = 4, Large[4000] = 40;
  OK(cudaGetDevice(&Current));
  EXPECT(Current == 0 && Launches[0].func == reinterpret_cast<void *>(read));
  for (int I = Count - 1; I >= 0; --I) {
    OK(cudaSetDevice(I));
    EXPECT(result(Outs[I]) == 33);
  }

  for (cudaLaunchParams &Launch : Launches)
    Launch.func = reinterpret_cast<void *>(write);
  OK(cudaLaunchCooperativeKernelMultiDevice(Launches.data(), 1));
  EXPECT(Written == 1);
  // Each device would overwrite what another has written back.
  if (Count > 1)
    EXPECT(cudaLaunchCooperativeKernelMultiDevice(Launches.data(), Count) ==
               cudaErrorInvalidValue &&
           Written == 1);
}
#endif

int main() {
#if CUDART_VERSION >= 13000
  checkNode([](auto *Out, auto Graph, auto *Node) {
    return cudaGraphAddNode(Out, Graph, nullptr, nullptr, 0, Node);
  });
#else
  checkNode([](auto *Out, auto Graph, auto *Node) {
    return cudaGraphAddNode(Out, Graph, nullptr, 0, Node);
  });
#if CUDART_VERSION >= 12030
  checkNode([](auto *Out, auto Graph, auto *Node) {
    return cudaGraphAddNode_v2(Out, Graph, nullptr, nullptr, 0, Node);
  });
#endif
#if CUDART_VERSION >= 12080
  checkSeveralDevices();
#endif
#endif
}
