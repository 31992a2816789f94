// Host code matters only to a launch that calls it, and plain CUDA that passes
// code addresses about keeps their bits.
// RUN: %{build} %s -o %t && %{run} %t 2>&1 | %{check} %s
// RUN: %{build} %{heap} %s -o %t.heap && %{run} %t.heap 2>&1 | %{check} %s
#include "Inputs/same.h"
#include <vector>

using Function = int (*)(int);
__host__ __device__ int twice(int X) { return 2 * X; }
__device__ Function TwiceOnDevice = twice;
int fromFile(int) { return std::fgetc(stdin); }
int lazy(int X) {
  static std::vector<int> Table(10, X);
  return Table[1];
}
int *Stale;
int lookUp(int X) { return Stale[X]; }
long double Wide = 2;
int fromWide(int) { return static_cast<int>(Wide); }
int jump(int X) {
  static void *Labels[] = {&&Even, &&Odd};
  goto *Labels[X & 1];
Even:
  return 1;
Odd:
  return 2;
}
Function Others[] = {lazy, lookUp, fromWide, jump};

struct Callback {
  Function ForHost;
  int Value;
};
__global__ void keep(Callback Given, Function Call, Callback *Out) {
  *Out = {Given.ForHost, Call(Given.Value)};
}
__global__ void callAndKeep(Function Call, Callback *Out) {
  *Out = {Call, Call(1)};
}
__global__ void callKept(const Callback *In, int *Out) {
  *Out = In->ForHost(3);
}
__global__ void maybe(Function Call, bool Use, int *Out) {
  *Out = Use ? Call(1) : 5;
}
__global__ void equals(Function Given, const Callback *In, int *Out) {
  *Out = Given == In->ForHost;
}

void plainCUDA() {
  Function Call = nullptr;
  OK(cudaMemcpyFromSymbol(&Call, TwiceOnDevice, sizeof Call));
  auto *Kept = onDevice<Callback>();
  int *Out = onDevice<int>();
  keep<<<1, 1>>>({twice, 4}, Call, Kept);
  EXPECT(result(Kept).ForHost == twice && result(Kept).Value == 8);
  equals<<<1, 1>>>(twice, Kept, Out);
  EXPECT(result(Out) == 1);
  callAndKeep<<<1, 1>>>(Call, Kept);
  callKept<<<1, 1>>>(Kept, Out);
  EXPECT(result(Out) == 6);
  maybe<<<1, 1>>>(fromFile, false, Out);
  EXPECT(result(Out) == 5);
}

void refusedWhenMet() {
  auto Call = [](Function Chosen) { return [Chosen] { return Chosen(1); }; };
  EXPECT(evaluate(Call(twice)) == 2);
  // CHECK: 'Wide', and the device would misread it
  EXPECT(isRefused(Call(fromWide)));
  // CHECK: it reaches a computed goto in 'jump'
  EXPECT(isRefused(Call(jump)));
}

struct Source {
  virtual int next(int X) const { return X; }
};
/// No file defines its overrider, and nothing constructs it.
struct Declared : Source {
  int next(int X) const override;
};
template <class Body> struct Wrapped : Source {
  Body Run;
  explicit Wrapped(Body Run) : Run(Run) {}
  int next(int) const override { return Run(); }
};

void classes() {
  auto Draw = [](const Source &From) {
    return [&From] { return From.next(3); };
  };
  EXPECT(evaluate(Draw(Source())) == 3);
#ifndef __CUDA_ARCH__
  [] {}();
#endif
  // The two compilations number these closures differently.
  Wrapped First([] { return 13; });
  Wrapped Second([] { return 14; });
  // CHECK: the kernel's file has not seen its class
  EXPECT(isRefused(Draw(First)) && isRefused(Draw(Second)));
}

int main() {
  delete[] (Stale = new int[1000]);
  plainCUDA();
  refusedWhenMet();
  classes();
  // CHECK: done
  std::fputs("done\n", stderr);
}
