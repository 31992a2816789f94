// The stack limit is raised so that 64 levels of recursion fit, also below a
// large frame. Programs without ordinary recursion keep their limit.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm
// RUN: %{run} %t.nvvm
#include "expect.h"
#include <algorithm>

int median(int Step) {
  int Values[1000];
  for (int I = 0; I < 1000; ++I)
    Values[I] = I * Step % 1009;
  std::sort(Values, Values + 1000);
  return Values[500];
}
__device__ int annotated(int N) {
  return N < 2 ? N : annotated(N - 1) + annotated(N - 2);
}

template <int Size> struct Row {
  int Cells[Size];
};
template <int Size> int descend(const Row<Size> &Above, int Depth) {
  if (!Depth)
    return Above.Cells[0];
  Row<Size> Own;
  for (int I = 0; I < Size; ++I)
    Own.Cells[(I + Depth) % Size] = Above.Cells[I] + I;
  return descend(Own, Depth - 1) ^ Own.Cells[Depth % Size];
}

struct Shape {
  virtual int count(int Depth) const = 0;
};
struct Nested : Shape {
  const Shape *volatile Inner = this;
  int count(int Depth) const override {
    volatile int Scratch[160];
    Scratch[Depth] = Depth;
    return Depth ? Inner->count(Depth - 1) + Scratch[Depth] : 0;
  }
};

size_t limit() {
  size_t Bytes = 0;
  OK(cudaDeviceGetLimit(&Bytes, cudaLimitStackSize));
  return Bytes;
}

int main(int One, char **) {
  size_t Default = limit();
  EXPECT(DEVICE(annotated(5 * One)) == 5 && limit() == Default);
  SAME(median(377 * One));
  EXPECT(limit() >= 4096);

  SAME(descend(Row<100>{{One}}, 63 * One));
  EXPECT(limit() >= 64 * sizeof(Row<100>) && limit() < 192 * sizeof(Row<100>));
  SAME(Nested().count(63 * One));
  EXPECT(limit() >= 64 * 160 * sizeof(int));

  // Frames of 16 kB would take 1 MB a thread, which no device allows.
  SAME(descend(Row<4000>{{One}}, One));
  cudaDeviceProp Device;
  OK(cudaGetDeviceProperties(&Device, 0));
  EXPECT(limit() <= 512 << 10 && limit() * Device.multiProcessorCount *
                                         Device.maxThreadsPerMultiProcessor <=
                                     Device.totalGlobalMem / 100 * 26);
}
