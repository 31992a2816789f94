// Variants in graphs and from many threads.
// RUN: %{build} %s -o %t && %{run} %t
#include "Inputs/known.h"
#include <thread>
#include <vector>

[[ferry::specialize]] int Scale = 2;
__device__ int Runs;
__global__ void product(int *Out, [[ferry::specialize]] int Factor) {
  *Out = known(Scale) * known(Factor);
  atomicAdd(&Runs, 1);
}

int run(cudaGraphExec_t Executable, int *Out) {
  OK(cudaGraphLaunch(Executable, nullptr));
  return result(Out);
}

void graphs() {
  int *Out = onDevice<int>();
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  auto Capture = [&](int Factor) {
    cudaGraph_t Graph;
    OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
    product<<<1, 1, 0, Stream>>>(Out, Factor);
    OK(cudaStreamEndCapture(Stream, &Graph));
    return Graph;
  };
  cudaGraph_t Graph = Capture(3);
  cudaGraphExec_t Executable;
  OK(cudaGraphInstantiate(&Executable, Graph));
  Scale = 10;
  EXPECT(run(Executable, Out) == 6 && added() == 1);

  // The node keeps its host variables, and gets another argument.
  cudaGraphNode_t Node;
  size_t One = 1;
  OK(cudaGraphGetNodes(Graph, &Node, &One));
  cudaKernelNodeParams Parameters;
  OK(cudaGraphKernelNodeGetParams(Node, &Parameters));
  EXPECT(Parameters.func == reinterpret_cast<void *>(product));
  int Factor = 4;
  Parameters.kernelParams[1] = &Factor;
  OK(cudaGraphExecKernelNodeSetParams(Executable, Node, &Parameters));
  EXPECT(run(Executable, Out) == 8 && added() == 1);

  cudaGraphExecUpdateResultInfo Outcome;
  OK(cudaGraphExecUpdate(Executable, Capture(5), &Outcome));
  EXPECT(run(Executable, Out) == 50 && added() == 1);

  void *Arguments[] = {&Out, &Factor};
  Parameters.kernelParams = Arguments;
  OK(cudaGraphCreate(&Graph, 0));
  OK(cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Parameters));
  OK(cudaGraphInstantiate(&Executable, Graph));
  EXPECT(run(Executable, Out) == 40 && added() == 1);
}

void threads() {
  int *Out = onDevice<int>(8);
  std::vector<std::thread> All;
  for (int Each = 0; Each < 8; ++Each)
    All.emplace_back([=] {
      for (int Round = 0; Round < 10; ++Round)
        product<<<1, 1, 0, cudaStreamPerThread>>>(Out + Each, 20 + Each % 2);
      OK(cudaStreamSynchronize(cudaStreamPerThread));
    });
  for (std::thread &Each : All)
    Each.join();
  for (int Each = 0; Each < 8; ++Each)
    EXPECT(result(Out + Each) == 200 + 10 * (Each % 2));
  EXPECT(added() == 2);
}

int main() {
  graphs();
  threads();
  int Counted = 0;
  OK(cudaMemcpyFromSymbol(&Counted, Runs, sizeof Counted));
  EXPECT(Counted == 84);
}
