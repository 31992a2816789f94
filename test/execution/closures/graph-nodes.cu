// What a program gets from a graph node names its own kernel, and keeps its
// values wherever it is passed back.
// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
#include "expect.h"
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

int Small;
int Large[3000];
std::vector<int> Owned(3);
const std::vector<int> Constant = {0, 100000};

template <class Body>
__global__ void each(int *Out, std::string_view Text, Body Compute) {
  Out[blockIdx.x] = Compute(blockIdx.x) + Text[1] + Small + Large[blockIdx.x] +
                    Owned[1] + Constant[1];
}
__global__ void first(int *Out, std::string_view Text) { *Out = Text[0]; }
__global__ void second(int *Out, std::string_view Text) { *Out = Text[1]; }
struct Pair {
  int A, B;
};
__global__ void readA(int *Out, const Pair &P) { *Out = P.A; }
__global__ void readB(int *Out, const Pair &P) { *Out = P.B; }

__global__ void isLarge(int *Out, const int &X) { *Out = &X == &Large[0]; }
/// It leaves no room for the frame among the parameters.
struct Crowd {
  char Bytes[32740];
};
__global__ void crowded(int *Out, Crowd) { *Out = Small + Owned[1]; }

cudaStream_t Stream;
int *Out;

void setGlobals(int Value) { Small = Large[0] = Large[1] = Owned[1] = Value; }

template <class Launcher> cudaGraph_t capture(Launcher Launch) {
  cudaGraph_t Graph;
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Launch();
  OK(cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}
/// Its locals are gone when it returns.
__attribute__((noinline)) cudaGraph_t record(int Value, void *&Kernel) {
  int Near = Value, Table[2000] = {Value, Value};
  std::vector<int> Held(2, Value);
  std::string Text = "?" + std::string(30, char(Value));
  auto Compute = [&](int I) { return Near + Table[I] + Held[I]; };
  Kernel = reinterpret_cast<void *>(each<decltype(Compute)>);
  setGlobals(Value);
  cudaGraph_t Graph =
      capture([&] { each<<<1, 1, 0, Stream>>>(Out, Text, Compute); });
  setGlobals(-1000);
  return Graph;
}
cudaGraphNode_t nodeOf(cudaGraph_t Graph) {
  cudaGraphNode_t Node;
  size_t Count = 1;
  OK(cudaGraphGetNodes(Graph, &Node, &Count));
  return Node;
}
cudaKernelNodeParams parametersOf(cudaGraph_t Graph) {
  cudaKernelNodeParams Got;
  OK(cudaGraphKernelNodeGetParams(nodeOf(Graph), &Got));
  return Got;
}
cudaGraph_t graphOf(const cudaKernelNodeParams &Parameters) {
  cudaGraph_t Graph;
  cudaGraphNode_t Node;
  OK(cudaGraphCreate(&Graph, 0));
  OK(cudaGraphAddKernelNode(&Node, Graph, nullptr, 0, &Parameters));
  return Graph;
}
int run(cudaGraph_t Graph, int Block = 0) {
  // Other graphs would get the buffers that have been freed.
  void *Unused;
  for (int Value : {50, 60})
    OK(cudaGraphDestroy(record(Value, Unused)));
  cudaGraphExec_t Executable;
  OK(cudaGraphInstantiate(&Executable, Graph, 0));
  OK(cudaGraphLaunch(Executable, Stream));
  OK(cudaGraphExecDestroy(Executable));
  return result(Out + Block) - Constant[1];
}

int main() {
  Out = onDevice<int>(2);
  OK(cudaStreamCreate(&Stream));
  void *Kernel;
  cudaGraph_t Graph = record(1, Kernel);
  cudaKernelNodeParams Got = parametersOf(Graph);
  EXPECT(Got.func == Kernel &&
         *static_cast<int **>(Got.kernelParams[0]) == Out);

  Got.gridDim.x = 2;
  OK(cudaGraphKernelNodeSetParams(nodeOf(Graph), &Got));
  EXPECT(run(Graph, 1) == 7);

  cudaGraph_t Copy = graphOf(parametersOf(Graph)), Clone;
  OK(cudaGraphDestroy(Graph));
  EXPECT(run(Copy) == 7);
  OK(cudaGraphClone(&Clone, Copy));
  OK(cudaGraphDestroy(Copy));

  // One argument is new, and all else stays.
  std::string_view Text = "?\x0b";
  Got = parametersOf(Clone);
  Got.kernelParams[1] = &Text;
  OK(cudaGraphKernelNodeSetParams(nodeOf(Clone), &Got));
  EXPECT(run(Clone) == 17);

  Got = parametersOf(Clone);
  OK(cudaLaunchKernel(Got.func, 1, 1, Got.kernelParams, 0, Stream));
  EXPECT(result(Out) - Constant[1] == 17);

  // With an array of the program's own, the globals are read again.
  std::string_view Kept = *static_cast<std::string_view *>(Got.kernelParams[1]);
  void *Own[] = {&Out, &Kept, Got.kernelParams[2]};
  Got.kernelParams = Own;
  setGlobals(100);
  Copy = graphOf(Got);
  OK(cudaGraphDestroy(Clone));
  EXPECT(run(Copy) == 314);

  Got = parametersOf(capture([] { first<<<1, 1, 0, Stream>>>(Out, "ab"); }));
  Got.func = reinterpret_cast<void *>(second);
  EXPECT(run(graphOf(Got)) + Constant[1] == 'b');

  // CHECK: kernel 'readB' failed: its argument 'P' is from a graph node, which has only
  Pair Both = {1, 2}, Others = {3, 4};
  Graph = capture([&] { readA<<<1, 1, 0, Stream>>>(Out, Both); });
  Got = parametersOf(Graph);
  Got.func = reinterpret_cast<void *>(readB);
  EXPECT(cudaGraphKernelNodeSetParams(nodeOf(Graph), &Got) ==
             cudaErrorInvalidValue &&
         cudaGetLastError() == cudaErrorInvalidValue);

  // A copy of an argument lasts as long as the node has its data.
  Pair *Saved = *static_cast<Pair **>(parametersOf(Graph).kernelParams[1]);
  auto SetTo = [&](Pair *Argument) {
    cudaKernelNodeParams Changed = parametersOf(Graph);
    Changed.kernelParams[1] = &Argument;
    return cudaGraphKernelNodeSetParams(nodeOf(Graph), &Changed);
  };
  Both.A = 0;
  OK(SetTo(Saved));
  EXPECT(run(Graph) + Constant[1] == 1);
  OK(SetTo(&Others));
  // CHECK: its argument 'P' is from a graph node, which no longer has its host data
  EXPECT(SetTo(Saved) == cudaErrorInvalidValue &&
         cudaGetLastError() == cudaErrorInvalidValue);

  Graph = capture([] { isLarge<<<1, 1, 0, Stream>>>(Out, Large[0]); });
  Got = parametersOf(Graph);
  EXPECT(run(graphOf(Got)) + Constant[1] == 1);
  // CHECK: it may compare 'X', which is from a graph node, with the address of a new copy of 'Large'
  void *Mixed[] = {&Out, Got.kernelParams[1]};
  EXPECT(cudaLaunchKernel(Got.func, 1, 1, Mixed, 0, Stream) ==
             cudaErrorInvalidValue &&
         cudaGetLastError() == cudaErrorInvalidValue);

  setGlobals(4);
  Graph = capture([] { crowded<<<1, 1, 0, Stream>>>(Out, {}); });
  setGlobals(0);
  Copy = graphOf(parametersOf(Graph));
  OK(cudaGraphDestroyNode(nodeOf(Graph)));
  EXPECT(run(Copy) + Constant[1] == 8);
}
