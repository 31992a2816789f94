// Updates of graph nodes give their old buffers back, but not while a launch
// needs them. They neither synchronize the device nor disturb a capture.
// RUN: %{build} %s -o %t
// RUN: %{run} %t %if sim %{ simulator %}
#include "expect.h"
#include <atomic>
#include <chrono>
#include <thread>

constexpr int Size = 1 << 18;
int Table[Size];
__global__ void pick(int *Out, int I) { Out[I] = Table[Size - 1 - I]; }
__global__ void nothing() {}

size_t usedMemory() {
  size_t Free = 0, Total = 0;
  OK(cudaMemGetInfo(&Free, &Total));
  return Total - Free;
}

/// Holds a stream up until Open is set. It gives up after a while.
std::atomic<bool> Open, GaveUp;
void gate(void *) {
  for (int Waited = 0; !Open && !(GaveUp = Waited > 5000); ++Waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

int main(int Words, char **) {
  const bool OnSimulator = Words > 1;
  constexpr int Rounds = 300;
  int *Out = onDevice<int>(Rounds), I = 0;
  void *Arguments[] = {&Out, &I};
  cudaKernelNodeParams Parameters = {
      reinterpret_cast<void *>(pick), 1, 1, 0, Arguments, nullptr};
  cudaStream_t Stream, Other;
  cudaGraph_t Graph, Captured;
  cudaGraphNode_t Node;
  cudaGraphExec_t Executable;
  size_t Count = 1;
  OK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  OK(cudaStreamCreateWithFlags(&Other, cudaStreamNonBlocking));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  pick<<<1, 1, 0, Stream>>>(Out, I);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphGetNodes(Graph, &Node, &Count));
  OK(cudaGraphInstantiate(&Executable, Graph, 0));

  auto Repeat = [&](int Times, int Offset, auto Update) {
    for (I = 0; I < Times; ++I) {
      Table[Size - 1 - I] = I + Offset;
      Update();
      OK(cudaGraphLaunch(Executable, Stream));
    }
  };
  auto Check = [&](int Times, int Offset) {
    for (I = 0; I < Times; ++I)
      EXPECT(result(Out + I) == I + Offset);
  };
  auto SetInExecutable = [&] {
    OK(cudaGraphExecKernelNodeSetParams(Executable, Node, &Parameters));
  };
  auto SetInGraph = [&] {
    cudaGraphExecUpdateResultInfo Outcome;
    OK(cudaGraphKernelNodeSetParams(Node, &Parameters));
    OK(cudaGraphExecUpdate(Executable, Graph, &Outcome));
  };

  size_t Before = usedMemory();
  Repeat(Rounds, 1000, [&] {
    OK(cudaDeviceSynchronize());
    SetInExecutable();
  });
  Check(Rounds, 1000);
  Repeat(Rounds, 2000, [&] {
    OK(cudaDeviceSynchronize());
    SetInGraph();
  });
  Check(Rounds, 2000);
  // On a GPU, other tests allocate meanwhile.
  EXPECT(!OnSimulator || usedMemory() < Before + Rounds / 3 * sizeof Table);

  // No launch has run when its buffer is replaced. CUDA itself would wait if
  // there were many more of them.
  OK(cudaLaunchHostFunc(Stream, gate, nullptr));
  Repeat(20, 3000, SetInExecutable);
  Open = true;
  Check(20, 3000);
  EXPECT(!GaveUp);
  Repeat(100, 4000, SetInGraph);
  Check(100, 4000);

  OK(cudaStreamBeginCapture(Other, cudaStreamCaptureModeGlobal));
  nothing<<<1, 1, 0, Other>>>();
  Repeat(100, 5000, SetInExecutable);
  OK(cudaStreamEndCapture(Other, &Captured));
  OK(cudaGraphExecDestroy(Executable));
  Check(100, 5000);
}
