// Threads that recurse to different depths still do all their work. Without
// ferry-recursion, a GPU leaves out iterations of the loop around the call.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm
// RUN: %{run} %t.nvvm
#define PLACE
#include "expect.h"
#include "tracer.h"

__attribute__((noinline)) unsigned walk(unsigned X, int Depth) {
  if (!Depth)
    return 1;
  X = X * 1664525 + 1013904223;
  return X >> 30 ? (walk(X, Depth - 1) ^ X) * 3 : X;
}
unsigned walkOften(unsigned Thread, int Times, int Depth) {
  unsigned Sum = 0;
#pragma nounroll
  for (int I = 0; I < Times; ++I)
    Sum += walk(Thread * 2654435761 + Sum + 77, Depth);
  return Sum;
}
__global__ void walkAll(unsigned *Out, int Times, int Depth) {
  Out[threadIdx.x] = walkOften(threadIdx.x, Times, Depth);
}

// The optimizer makes loops of these, and they need no stack then.
bool isOdd(int N);
bool isEven(int N) { return !N || isOdd(N - 1); }
bool isOdd(int N) { return N && isEven(N - 1); }

int main(int One, char **) {
  unsigned *Sums = onDevice<unsigned>(64);
  walkAll<<<1, 64>>>(Sums, 10, 12);
  for (int I = 0; I < 64; ++I)
    EXPECT(result(Sums + I) == walkOften(I, 10, 12));

  constexpr int Width = 32, Count = Width * Width, Samples = 8, Depth = 20;
  Scene World = makeScene(60), *Copy = onDevice<Scene>();
  double *Out = onDevice<double>(Count);
  OK(cudaMemcpy(Copy, &World, sizeof World, cudaMemcpyHostToDevice));
  render<<<Count / 64, 64>>>(Out, Copy, Width, Samples, Depth);
  // Rounding sends a rare ray another way.
  int Different = 0;
  for (int I = 0; I < Count; ++I)
    Different += !near(result(Out + I), pixel(World, I, Width, Samples, Depth));
  EXPECT(Different < Count / 50);
#ifdef __OPTIMIZE__
  EXPECT(DEVICE(isEven(1000000 * One)));
#else
  EXPECT(DEVICE(isEven(50 * One)));
#endif
}
