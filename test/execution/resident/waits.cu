// A fetch never waits for a lock or a kernel that the faulting thread holds up,
// and a launch waits for its kernel where the host could tell otherwise.
// RUN: %{build} %{heap} -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} FERRY_TRACE=1 %t %t.so | %{check} %s
// RUN: %{run} FERRY_RESIDENT=0 %t %t.so | %{check} %s
// RUN: %{run} FERRY_RESIDENT_LIMIT=1 %t
#include "Inputs/resident.h"
#include <dlfcn.h>

constexpr size_t Count = 192 * KiB;

#ifdef LIBRARY
/// The loader holds its lock during both of these.
struct Table {
  std::vector<int> Cells = std::vector<int>(Count);
  Table() {
    add(Cells.data(), Count, 3);
    std::printf("loaded %d\n", Cells[0]);
    add(Cells.data(), Count, 3);
  }
  ~Table() { std::printf("unloaded %d\n", Cells[0]); }
} Only;
#else

void printing() {
  std::vector<char> Text(Count, 'a');
  launch(1, [Letters = Text.data()](size_t I) {
    Letters[I] = 'b';
    printf("from the kernel\n");
  });
  std::printf("%.3s\n", Text.data());
  OK(cudaDeviceSynchronize());
}

void sharedFlag() {
  std::vector<int> Data(Count);
  int *Flag;
  OK(cudaMallocHost(&Flag, sizeof *Flag));
  for (int Step = 1; Step < 4; ++Step) {
    launch(1, [Flag, Cells = Data.data()](size_t I) { *Flag = ++Cells[I]; });
    EXPECT(*Flag == Step);
  }
}

__global__ void read(const int *Data, size_t At, const volatile int *Start,
                     int *Out) {
  while (!*Start)
    continue;
  *Out = Data[At];
}

/// With the limit, the second launch would like the room of the first. It runs
/// alone, since with other data to evict the runtime would query the first
/// launch twice, and the simulator then runs it.
void polling() {
  std::vector<int> First(Count, 7), Second(Count, 8);
  int *Start, *Out = onDevice<int>(2);
  OK(cudaMallocHost(&Start, sizeof *Start));
  *Start = 0;
  cudaStream_t Streams[2];
  for (cudaStream_t &Each : Streams)
    OK(cudaStreamCreateWithFlags(&Each, cudaStreamNonBlocking));
  read<<<1, 1, 0, Streams[0]>>>(First.data(), 1, Start, Out);
  read<<<1, 1, 0, Streams[1]>>>(Second.data(), 1, Start, Out + 1);
  *Start = 1;
  OK(cudaDeviceSynchronize());
  EXPECT(result(Out) == 7 && result(Out + 1) == 8);
}

int main(int, char **Words) {
  OK(cudaFree(nullptr));
  if (!Words[1])
    return polling(), 0;
  // CHECK: loaded 3
  // CHECK: unloaded 6
  void *Library = dlopen(Words[1], RTLD_NOW);
  EXPECT(Library && !dlclose(Library));
  // CHECK-DAG: from the kernel
  // CHECK-DAG: baa
  printing();
  sharedFlag();
}
#endif
