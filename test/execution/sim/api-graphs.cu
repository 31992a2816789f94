// RUN: %{build} -DON_%{device} %s -o %t
// RUN: %{run} %t
// The simulator and a GPU must agree on graphs, but for the last two parts.
#include "expect.h"

#if CUDART_VERSION >= 13000
#define EDGE(From, To) &From, &To, nullptr, 1
#else
#define EDGE(From, To) &From, &To, 1
#endif

__device__ int Variable;
__global__ void append(int *Number, int Digit) {
  *Number = 10 * *Number + Digit;
}

cudaGraph_t newGraph() {
  cudaGraph_t Made;
  OK(cudaGraphCreate(&Made, 0));
  return Made;
}

cudaGraphNode_t addDigit(cudaGraph_t Graph, int *Number, int Digit,
                         cudaGraphNode_t After = nullptr) {
  void *Arguments[] = {&Number, &Digit};
  cudaKernelNodeParams Kernel = {(void *)append, 1, 1, 0, Arguments, nullptr};
  cudaGraphNode_t Made;
  OK(cudaGraphAddKernelNode(&Made, Graph, &After, After != nullptr, &Kernel));
  return Made;
}

cudaGraphExec_t instantiate(cudaGraph_t Graph) {
  cudaGraphExec_t Made;
  OK(cudaGraphInstantiate(&Made, Graph, 0));
  return Made;
}

int run(cudaGraphExec_t Executable, int *Number) {
  OK(cudaMemset(Number, 0, 4));
  OK(cudaGraphLaunch(Executable, nullptr));
  return result(Number);
}

void edges() {
  int *Number = onDevice<int>();
  cudaGraph_t Graph = newGraph(), Clone;
  cudaGraphNode_t One = addDigit(Graph, Number, 1),
                  Two = addDigit(Graph, Number, 2),
                  Three = addDigit(Graph, Number, 3, Two);
  OK(cudaGraphAddDependencies(Graph, EDGE(Three, One)));
  FAILS(InvalidValue, cudaGraphAddDependencies(Graph, EDGE(Three, One)));
  OK(cudaGraphClone(&Clone, Graph));
  FAILS(InvalidValue, cudaGraphAddDependencies(Clone, EDGE(Two, One)));
  cudaGraphExec_t Executable = instantiate(Graph), Refused;
  EXPECT(run(Executable, Number) == 231);
  OK(cudaGraphNodeSetEnabled(Executable, Three, 0));
  EXPECT(run(Executable, Number) == 21);

  OK(cudaGraphAddDependencies(Graph, EDGE(One, Two)));
  FAILS(InvalidValue, cudaGraphInstantiate(&Refused, Graph, 0));
  OK(cudaGraphRemoveDependencies(Graph, EDGE(Three, One)));
  EXPECT(run(instantiate(Graph), Number) == 123);
  EXPECT(run(instantiate(Clone), Number) == 231);

  // An update pairs nodes by their edges, so now the 2 is disabled.
  cudaGraphExecUpdateResultInfo Why;
  OK(cudaGraphExecUpdate(Executable, Graph, &Why));
  EXPECT(run(Executable, Number) == 13);
  OK(cudaGraphRemoveDependencies(Graph, EDGE(One, Two)));
  FAILS(GraphExecUpdateFailure, cudaGraphExecUpdate(Executable, Graph, &Why));
  EXPECT(Why.result == cudaGraphExecUpdateErrorTopologyChanged);
}

void kinds() {
  static int Back, Seen;
  int *Number = onDevice<int>();
  cudaEvent_t Ended;
  OK(cudaEventCreate(&Ended));
  cudaGraph_t Graph = newGraph(), Child = newGraph();
  addDigit(Child, Number, 3, addDigit(Child, Number, 2));
  cudaMemsetParams Fill = {Number, 0, 1, 4, 1, 1};
  cudaHostNodeParams Host = {[](void *) { Seen = Back; }, nullptr};
  cudaGraphNode_t N[7];
  OK(cudaGraphAddMemsetNode(N, Graph, nullptr, 0, &Fill));
  OK(cudaGraphAddChildGraphNode(N + 1, Graph, N, 1, Child));
  OK(cudaGraphAddEmptyNode(N + 2, Graph, N + 1, 1));
  OK(cudaGraphAddMemcpyNodeToSymbol(N + 3, Graph, N + 2, 1, Variable, Number, 4,
                                    0, cudaMemcpyDeviceToDevice));
  OK(cudaGraphAddMemcpyNodeFromSymbol(N + 4, Graph, N + 3, 1, &Back, Variable,
                                      4, 0, cudaMemcpyDeviceToHost));
  OK(cudaGraphAddHostNode(N + 5, Graph, N + 4, 1, &Host));
  OK(cudaGraphAddEventRecordNode(N + 6, Graph, N + 5, 1, Ended));
  // The node has a copy of the child.
  OK(cudaGraphDestroy(Child));
  cudaGraphExec_t Executable = instantiate(Graph);
  for (int First : {1, 4}) {
    Fill.value = First;
    OK(cudaGraphExecMemsetNodeSetParams(Executable, N[0], &Fill));
    OK(cudaGraphLaunch(Executable, nullptr));
    OK(cudaEventSynchronize(Ended));
    EXPECT(Seen == 100 * First + 23);
  }

  cudaGraphNodeType Type;
  OK(cudaGraphNodeGetType(N[4], &Type));
  EXPECT(Type == cudaGraphNodeTypeMemcpy);
  FAILS(InvalidValue, cudaGraphMemsetNodeSetParams(N[4], &Fill));
  FAILS(InvalidValue,
        cudaGraphExecMemcpyNodeSetParams1D(Executable, N[4], onDevice<int>(),
                                           Number, 4, cudaMemcpyDefault));
}

void allocations() {
  cudaStream_t Stream = cudaStreamPerThread;
  cudaGraph_t Graph, Clone;
  int *Number;
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&Number, 4, Stream));
  OK(cudaMemsetAsync(Number, 0, 4, Stream));
  append<<<1, 1, 0, Stream>>>(Number, 6);
  OK(cudaStreamEndCapture(Stream, &Graph));
  FAILS(NotSupported, cudaGraphClone(&Clone, Graph));
  cudaGraphExec_t Executable = instantiate(Graph);
  for (int I = 0; I < 2; ++I) {
    OK(cudaGraphLaunch(Executable, Stream));
    FAILS(InvalidValue, cudaGraphLaunch(Executable, Stream));
    EXPECT(result(Number) == 6);
    OK(cudaFree(Number));
  }
  FAILS(InvalidValue, cudaFree(Number));
}

/// A GPU may run these nodes in any order. The simulator takes the newer first.
void missingEdge() {
  int *Number = onDevice<int>();
  cudaGraph_t Graph = newGraph();
  addDigit(Graph, Number, 1);
  addDigit(Graph, Number, 2);
  EXPECT(run(instantiate(Graph), Number) == 21);
}

/// A GPU may not notice this.
void useAfterFreeNode() {
  cudaGraph_t Graph = newGraph();
  cudaMemAllocNodeParams Block = {};
  Block.poolProps.allocType = cudaMemAllocationTypePinned;
  Block.poolProps.location.type = cudaMemLocationTypeDevice;
  Block.bytesize = 4;
  cudaGraphNode_t Allocate, Free;
  OK(cudaGraphAddMemAllocNode(&Allocate, Graph, nullptr, 0, &Block));
  addDigit(Graph, static_cast<int *>(Block.dptr), 1, Allocate);
  OK(cudaGraphAddMemFreeNode(&Free, Graph, &Allocate, 1, Block.dptr));
  OK(cudaGraphLaunch(instantiate(Graph), nullptr));
  FAILS(IllegalAddress, cudaDeviceSynchronize());
}

int main() {
  edges();
  kinds();
  allocations();
#ifdef ON_sim
  missingEdge();
  useAfterFreeNode();
#endif
}
