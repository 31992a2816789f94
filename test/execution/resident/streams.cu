// Launches keep their snapshots in any stream and in graphs, and never wait for
// a stream that the host holds up.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} FERRY_SIM_DEVICES=2 %t %{device}
// RUN: %{run} FERRY_SIM_DEVICES=2 FERRY_RESIDENT=0 %t %{device}
#include "Inputs/resident.h"
#include <csignal>
#include <thread>

constexpr size_t Count = 64 * KiB;

cudaStream_t newStream() {
  cudaStream_t Made;
  OK(cudaStreamCreateWithFlags(&Made, cudaStreamNonBlocking));
  return Made;
}

void pick(const int *Data, int *Out, cudaStream_t Stream) {
  launch(1, [=](size_t I) { *Out = Data[I]; }, Stream);
}

void snapshots() {
  constexpr int Launches = 24;
  const cudaStream_t Streams[] = {newStream(), newStream(), nullptr};
  int *Out = onDevice<int>(Launches);
  std::vector<int> Data(Count, 1);
  for (int I = 0; I < Launches; ++I) {
    // The host and kernels take turns at changing it.
    if (I % 4 == 3)
      add(Data.data(), Count, 1, Streams[(I + 1) % 3]);
    else
      ++Data[0];
    pick(Data.data(), Out + I, Streams[I / 2 % 3]);
  }
  for (int I = 0; I < Launches; ++I)
    EXPECT(result(Out + I) == I + 2);

  // Several streams share a copy that none of them changes.
  pick(Data.data(), Out, Streams[0]);
  MOVES_AT_MOST(0, 0,
                for (cudaStream_t Each : Streams) pick(Data.data(), Out, Each));

  cudaStream_t Brief = newStream();
  add(Data.data(), Count, 1, Brief);
  OK(cudaStreamDestroy(Brief));
  EXPECT(Data[0] == Launches + 2);
}

void hostFunctions() {
  struct State {
    std::vector<int> Data = std::vector<int>(Count, 1), Seen;
  } Own;
  const cudaStream_t Held = newStream(), Free = newStream();
  for (int I = 0; I < 3; ++I) {
    add(Own.Data.data(), Count, 1, Held);
    OK(cudaLaunchHostFunc(
        Held,
        [](void *P) {
          auto &In = *static_cast<State *>(P);
          In.Seen.push_back(In.Data[0]);
        },
        &Own));
  }
  OK(cudaStreamSynchronize(Held));
  EXPECT((Own.Seen == std::vector<int>{2, 3, 4}));
  add(Own.Data.data(), Count, 1, Free);
  MOVES_AT_MOST(0, 0, add(Own.Data.data(), Count, 1, Free));
  EXPECT(Own.Data[0] == 6);
}

__global__ void spin(volatile int *Flag) {
  while (!*Flag)
    continue;
}

/// A kernel holds one stream up until the host has a result from the other.
void heldStream() {
  int *Flag, *Out = onDevice<int>(3);
  OK(cudaHostAlloc(&Flag, sizeof *Flag, cudaHostAllocMapped));
  const cudaStream_t Held = newStream(), Free = newStream();
  std::vector<int> Data(Count, 1);
  // The first round loads the kernels, which may wait for the device.
  for (int Round = 0; Round < 2; ++Round) {
    *Flag = !Round;
    add(Data.data(), Count, 1, Held);
    spin<<<1, 1, 0, Held>>>(Flag);
    const int Before = Data[0];
    pick(Data.data(), Out, Held);
    ++Data[0];
    pick(Data.data(), Out + 1, Held);
    add(Data.data(), Count, 1, Free);
    EXPECT(Data[0] == Before + 2);
    *Flag = 1;
    EXPECT(result(Out) == Before && result(Out + 1) == Before + 1);
  }
}

void graphs() {
  const cudaStream_t Stream = newStream();
  int *Out = onDevice<int>();
  std::vector<int> Data(Count, 1);
  add(Data.data(), Count, 1, Stream);
  cudaGraph_t Graph;
  cudaGraphExec_t Executable;
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  pick(Data.data(), Out, Stream);
  EXPECT(Data[Count - Stride] == 2);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Executable, Graph));
  add(Data.data(), Count, 1, Stream);
  OK(cudaGraphLaunch(Executable, Stream));
  EXPECT(result(Out) == 2 && Data[0] == 3);
}

void threads() {
  constexpr int Threads = 6, Rounds = 40;
  std::vector<int> Data(Count, 1);
  std::vector<std::thread> All;
  for (int T = 0; T < Threads; ++T)
    All.emplace_back([&, T] {
      // Workers often leave all signals to the main thread.
      sigset_t Every;
      sigfillset(&Every);
      pthread_sigmask(SIG_BLOCK, &Every, nullptr);
      const cudaStream_t Own = newStream();
      for (int Round = 0; Round < Rounds; ++Round) {
        if (T % 2)
          add(Data.data(), Count, 1, Own);
        for (size_t I = 1 + T; I < Count; I += 8 * Stride)
          EXPECT(++*static_cast<volatile int *>(&Data[I]) == Round + 2);
      }
    });
  for (std::thread &Each : All)
    Each.join();
  for (size_t I = 0; I < Count; I += Stride)
    EXPECT(Data[I] == 1 + Threads / 2 * Rounds);
}

void devices() {
  int Devices = 0;
  OK(cudaGetDeviceCount(&Devices));
  std::vector<int> Data(Count, 1);
  for (int I = 0; I < 40; ++I) {
    OK(cudaSetDevice((I < 20 ? I : I / 10) % Devices));
    add(Data.data(), Count, 1);
  }
  MOVES_AT_MOST(0, 0, add(Data.data(), Count, 1));
  OK(cudaSetDevice(0));
  EXPECT(holds(Data.data(), Count, 42));
}

int main(int Words, char **Word) {
  snapshots();
  hostFunctions();
  // The simulator runs one kernel at a time.
  if (Words > 1 && std::strcmp(Word[1], "gpu") == 0)
    heldStream();
  graphs();
  threads();
  devices();
}
