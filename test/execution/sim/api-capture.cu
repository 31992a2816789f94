// RUN: %{build} %s -o %t
// RUN: %{run} %t
// The simulator and a GPU must agree on the rules of stream capture, and Ferry's
// runtime must keep them.
#include "expect.h"
#include <thread>

constexpr auto Global = cudaStreamCaptureModeGlobal,
               Local = cudaStreamCaptureModeThreadLocal,
               Relaxed = cudaStreamCaptureModeRelaxed;
cudaStream_t Own, Other;
cudaEvent_t Done, Fork;
cudaGraph_t Graph;
int *Sum;
void *Block;

__global__ void add(int *To, int Value) { atomicAdd(To, Value); }

/// Whether a capture survives the call, which fails exactly if it does not.
template <class Call>
bool survives(cudaStreamCaptureMode Mode, bool InThread, Call Make) {
  OK(cudaStreamBeginCapture(Own, Mode));
  cudaError_t Error;
  if (InThread)
    std::thread([&] { Error = Make(); }).join();
  else
    Error = Make();
  if (!Error)
    return !cudaStreamEndCapture(Own, &Graph);
  EXPECT(Error == cudaErrorStreamCaptureUnsupported);
  FAILS(StreamCaptureInvalidated, cudaMemsetAsync(Sum, 0, 4, Own));
  FAILS(StreamCaptureInvalidated, cudaStreamEndCapture(Own, &Graph));
  EXPECT(!Graph);
  return false;
}

enum Rule { Allowed, Unsafe, Forbidden };
#define RULE(Kind, ...)                                                        \
  for (cudaStreamCaptureMode Mode : {Global, Local, Relaxed})                  \
    for (bool InThread : {false, true})                                        \
  EXPECT(                                                                      \
      survives(Mode, InThread, [] { return __VA_ARGS__; }) ==                  \
      (Kind == Allowed ||                                                      \
       (Kind == Unsafe && (Mode == Relaxed || (Mode == Local && InThread)))))

void calls() {
  RULE(Allowed, cudaMemsetAsync(Sum, 0, 4, Own));
  RULE(Allowed, cudaMemset(Sum, 0, 4));
  RULE(Allowed, cudaMallocAsync(&Block, 4, Own));
  RULE(Unsafe, cudaMalloc(&Block, 4));
  RULE(Unsafe, cudaMallocAsync(&Block, 4, Other));
  RULE(Unsafe, cudaFree(nullptr));
  RULE(Unsafe, cudaFreeHost(nullptr));
  RULE(Unsafe, cudaStreamSynchronize(Other));
  RULE(Unsafe, cudaEventSynchronize(Done));
  RULE(Unsafe, cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  RULE(Forbidden, cudaDeviceSynchronize());
  RULE(Forbidden, cudaStreamSynchronize(Own));
  RULE(Forbidden, cudaStreamQuery(Own));
  RULE(Forbidden, cudaStreamAddCallback(
                      Own, [](cudaStream_t, cudaError_t, void *) {}, 0, 0));
}

void begin() {
  OK(cudaStreamBeginCapture(Own, Global));
  OK(cudaEventRecord(Fork, Own));
}
#define SPOILS(Name, ...)                                                      \
  begin(), FAILS(Name, __VA_ARGS__),                                           \
      FAILS(StreamCaptureInvalidated, cudaStreamEndCapture(Own, &Graph))

void structure() {
  FAILS(StreamCaptureUnsupported, cudaStreamBeginCapture(nullptr, Global));
  FAILS(IllegalState, cudaStreamEndCapture(Own, &Graph));
  SPOILS(CapturedEvent, cudaEventSynchronize(Fork));
  SPOILS(StreamCaptureIsolation, cudaStreamWaitEvent(Own, Done));
  SPOILS(StreamCaptureImplicit, cudaStreamWaitEvent(nullptr, Fork));
  SPOILS(StreamCaptureUnmatched, cudaStreamWaitEvent(Other, Fork),
         cudaStreamEndCapture(Other, &Graph));
  SPOILS(StreamCaptureMerge, cudaStreamBeginCapture(Other, Global),
         cudaStreamWaitEvent(Other, Fork));
  FAILS(StreamCaptureInvalidated, cudaStreamEndCapture(Other, &Graph));
  FAILS(InvalidValue, cudaStreamWaitEvent(Other, Fork));

  begin();
  OK(cudaStreamWaitEvent(Other, Fork));
  add<<<1, 1, 0, Other>>>(Sum, 1);
  FAILS(StreamCaptureUnjoined, cudaStreamEndCapture(Own, &Graph));

  begin();
  std::thread([] {
    FAILS(StreamCaptureWrongThread, cudaStreamEndCapture(Own, &Graph));
  }).join();

  cudaStream_t Blocking;
  OK(cudaStreamCreate(&Blocking));
  OK(cudaStreamBeginCapture(Blocking, Relaxed));
  FAILS(StreamCaptureImplicit, cudaMemset(Sum, 0, 4));
  FAILS(StreamCaptureInvalidated, cudaStreamEndCapture(Blocking, &Graph));
}

void launchGraph() {
  cudaGraphExec_t Executable;
  OK(cudaGraphInstantiate(&Executable, Graph, 0));
  OK(cudaMemsetAsync(Sum, 0, 4, Own));
  OK(cudaGraphLaunch(Executable, Own));
}

void forkAndJoin() {
  begin();
  OK(cudaStreamWaitEvent(Other, Fork));
  add<<<1, 1, 0, Own>>>(Sum, 1);
  add<<<1, 1, 0, Other>>>(Sum, 2);
  OK(cudaEventRecord(Fork, Other));
  OK(cudaStreamWaitEvent(Own, Fork));
  add<<<1, 1, 0, Own>>>(Sum, 4);
  OK(cudaStreamEndCapture(Own, &Graph));
  size_t Roots = 0;
  OK(cudaGraphGetRootNodes(Graph, nullptr, &Roots));
  EXPECT(Roots == 2);
  launchGraph();
  EXPECT(result(Sum) == 7);
}

int Table[20000];
[[ferry::writeback]] int Copied;
__global__ void readTable(int *To, int Index) { *To = Table[Index]; }
__global__ void writeCopy() { atomicAdd(&Copied, 1); }
[[ferry::writeback]] __global__ void writeInPlace(int &To) { To = 2; }

/// These launches allocate and wait, inside the capture and beside it.
void hostData() {
  int *InPlace;
  OK(cudaMallocHost(&InPlace, 4));
  Table[12345] = 9;
  begin();
  readTable<<<1, 1, 0, Own>>>(Sum, 12345);
  readTable<<<1, 1, 0, Other>>>(Sum, 0);
  writeCopy<<<1, 1, 0, Other>>>();
  writeInPlace<<<1, 1, 0, Other>>>(*InPlace);
  OK(cudaGetLastError());
  EXPECT(Copied == 1 && *InPlace == 2);
  OK(cudaStreamEndCapture(Own, &Graph));
  launchGraph();
  EXPECT(result(Sum) == 9);
}

int main() {
  Sum = onDevice<int>();
  OK(cudaStreamCreateWithFlags(&Own, cudaStreamNonBlocking));
  OK(cudaStreamCreateWithFlags(&Other, cudaStreamNonBlocking));
  OK(cudaEventCreate(&Fork));
  OK(cudaEventCreate(&Done));
  OK(cudaEventRecord(Done, Other));
  calls();
  structure();
  OK(cudaDeviceSynchronize());
  forkAndJoin();
  hostData();
}
