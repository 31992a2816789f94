// RUN: %{build} %s -o %t
// RUN: %{run} FERRY_SIM_DEVICES=2 %t
// The simulator and a GPU must agree on devices, events and host functions.
#include "expect.h"
#include <atomic>
#include <cstring>
#include <unistd.h>

__global__ void set(int *To, int Value) { *To = Value; }
__global__ void trap() { __trap(); }
cudaStream_t Stream;

void properties() {
  cudaDeviceProp All;
  OK(cudaGetDeviceProperties(&All, 0));
  auto Get = [](cudaDeviceAttr Which) {
    int Value = -1;
    OK(cudaDeviceGetAttribute(&Value, Which, 0));
    return Value;
  };
  EXPECT(All.multiProcessorCount == Get(cudaDevAttrMultiProcessorCount));
  EXPECT(All.regsPerBlock == 65536 && All.maxGridSize[1] == 65535);
  EXPECT(All.sharedMemPerMultiprocessor ==
         All.sharedMemPerBlockOptin + All.reservedSharedMemPerBlock);
  EXPECT(Get(cudaDevAttrClockRate) > 0 && Get(cudaDevAttrCooperativeLaunch));
  char Bus[16];
  int Number = -1;
  OK(cudaDeviceGetPCIBusId(Bus, sizeof Bus, 0));
  EXPECT(std::sscanf(Bus, "%*x:%x", &Number) == 1 && Number == All.pciBusID);
  FAILS(InvalidDevice, cudaGetDeviceProperties(&All, 99));
  FAILS(InvalidValue, cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  FAILS(InvalidValue,
        cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
}

void priorities() {
  int Least, Greatest, Found;
  cudaStream_t Urgent, Copy;
  OK(cudaDeviceGetStreamPriorityRange(&Least, &Greatest));
  OK(cudaStreamCreateWithPriority(&Urgent, 0, -100));
  OK(cudaStreamCreate(&Copy));
  OK(cudaStreamCopyAttributes(Copy, Urgent));
  OK(cudaStreamGetPriority(Copy, &Found));
  EXPECT(Found == Greatest && Greatest < Least);
}

void peers() {
  int Count, Can = 0, Back = 0;
  FAILS(PeerAccessUnsupported, cudaDeviceEnablePeerAccess(0, 0));
  FAILS(InvalidDevice, cudaDeviceCanAccessPeer(&Can, 0, 99));
  OK(cudaGetDeviceCount(&Count));
  const int Other = Count - 1;
  OK(cudaSetDevice(Other));
  int *There = onDevice<int>();
  set<<<1, 1>>>(There, 3);
  OK(cudaSetDevice(0));
  int *Here = onDevice<int>();
  OK(cudaMemcpyPeer(Here, 0, There, Other, 4));
  OK(cudaMemcpy(&Back, Here, 4, cudaMemcpyDeviceToHost));
  EXPECT(Back == 3);
  OK(cudaDeviceCanAccessPeer(&Can, 0, Other));
  if (!Can)
    return;
  OK(cudaDeviceEnablePeerAccess(Other, 0));
  FAILS(PeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(Other, 0));
  set<<<1, 1>>>(There, 4);
  OK(cudaDeviceDisablePeerAccess(Other));
  EXPECT(result(There) == 4);
  FAILS(PeerAccessNotEnabled, cudaDeviceDisablePeerAccess(Other));
}

void events() {
  cudaEvent_t Start, End, Untimed;
  float Time = -1;
  OK(cudaEventCreate(&Start));
  OK(cudaEventCreate(&End));
  OK(cudaEventCreateWithFlags(&Untimed, cudaEventDisableTiming));
  OK(cudaEventRecord(Start));
  OK(cudaEventRecord(Untimed));
  OK(cudaDeviceSynchronize());
  FAILS(InvalidResourceHandle, cudaEventElapsedTime(&Time, Start, End));
  FAILS(InvalidResourceHandle, cudaEventElapsedTime(&Time, Start, Untimed));
  OK(cudaEventRecord(End));
  while (cudaEventElapsedTime(&Time, Start, End) == cudaErrorNotReady)
    cudaGetLastError();
  EXPECT(Time >= 0);
}

/// The program waits for the callback without a call. The callback in turn
/// waits for the program, which makes a call first.
void callbacks() {
  static std::atomic<int> Step;
  int *Pinned;
  OK(cudaMallocHost(&Pinned, 4));
  set<<<1, 1, 0, Stream>>>(Pinned, 5);
  auto Callback = [](cudaStream_t In, cudaError_t Status, void *Data) {
    EXPECT(In == Stream && !Status && *static_cast<int *>(Data) == 5);
    FAILS(NotPermitted, cudaMalloc(&Data, 4));
    for (Step = 1; Step != 2;)
      usleep(1000);
    Step = 3;
  };
  OK(cudaStreamAddCallback(Stream, Callback, Pinned, 0));
  while (Step != 1)
    usleep(1000);
  EXPECT(cudaStreamQuery(Stream) == cudaErrorNotReady);
  Step = 2;
  OK(cudaStreamSynchronize(Stream));
  EXPECT(Step == 3);
}

/// A callback hears of a fault. So does each later call, but the last error can
/// be cleared.
void faults() {
  static std::atomic<cudaError_t> Heard;
  trap<<<1, 1, 0, Stream>>>();
  auto Callback = [](cudaStream_t, cudaError_t Status, void *) {
    Heard = Status;
  };
  bool Added = !cudaStreamAddCallback(Stream, Callback, nullptr, 0);
  FAILS(LaunchFailure, cudaStreamSynchronize(Stream));
  while (Added && !Heard)
    usleep(1000);
  EXPECT(!Added || Heard == cudaErrorLaunchFailure);
  OK(cudaGetLastError());
  void *Block;
  FAILS(LaunchFailure, cudaMalloc(&Block, 4));
}

int main() {
  alarm(120);
  OK(cudaStreamCreate(&Stream));
  properties();
  priorities();
  peers();
  events();
  callbacks();
  faults();
}
