// A block that Ferry keeps after `free` is as good as a new one.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t && %{run} FERRY_RESIDENT=0 %t
#include "Inputs/resident.h"
#include <sys/syscall.h>
#include <unistd.h>

constexpr size_t Count = 64 * KiB;

[[gnu::noinline, clang::optnone]] int *zeros() {
  return static_cast<int *>(std::calloc(2 * Count, sizeof(int)));
}

/// A second stream makes the block move, which leaves its pages to the host.
void staysZero() {
  cudaStream_t Streams[2];
  for (cudaStream_t &Each : Streams)
    OK(cudaStreamCreateWithFlags(&Each, cudaStreamNonBlocking));
  int *Data = zeros(), *Out = onDevice<int>(2);
  add(Data, 2 * Count, 1, Streams[0]);
  std::free(Data);
  Data = zeros();
  for (int I : {0, 1})
    launch(1, [=](size_t At) { Out[I] = Data[At]; }, Streams[I]);
  Data[Count + 1] = 42;
  add(Data, 2 * Count, 1, Streams[0]);
  OK(cudaDeviceSynchronize());
  std::free(Data);
  EXPECT(holds(zeros(), 2 * Count, 0, 0));
}

/// Other code gets no guarded pages, which Linux would refuse.
void staysWithItsCode() {
  int *Data = new int[Count]();
  add(Data, Count, 1);
  delete[] Data;
  char *Path = new char[Count * sizeof(int)];
  EXPECT(syscall(SYS_getcwd, Path, Count) > 0);
  delete[] Path;
}

int main() {
  staysZero();
  staysWithItsCode();
}
