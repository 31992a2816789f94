// With the per-thread default stream, a launch's buffer follows it there.
// RUN: %{build} -DCUDA_API_PER_THREAD_DEFAULT_STREAM -Xclang -fgpu-default-stream=per-thread %s -o %t
// RUN: %{run} %t
#include "expect.h"

int Table[30000];
__global__ void add(int *Out, int I) { *Out += Table[I]; }

int main() {
  int *Out = onDevice<int>();
  Table[7] = 1;
  add<<<1, 1>>>(Out, 7);

  // The legacy stream could not be captured.
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  Table[7] = 20;
  OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  add<<<1, 1>>>(Out, 7);
  OK(cudaStreamEndCapture(cudaStreamPerThread, &Graph));
  Table[7] = 0;
  OK(cudaGraphInstantiate(&Executable, Graph));
  OK(cudaGraphLaunch(Executable, nullptr));
  OK(cudaGraphLaunch(Executable, nullptr));
  EXPECT(result(Out) == 41);
}
