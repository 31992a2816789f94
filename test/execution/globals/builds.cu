// The plan differs by architecture, and the build takes other ways.
// RUN: %{build} --offload-arch=sm_80 -g %s -o %t.both
// RUN: %{run} %t.both
// RUN: %{build} -save-temps=obj %s -o %t.temps
// RUN: %{run} %t.temps
// RUN: %{build} -Xcuda-fatbinary --compress-all -Xcuda-fatbinary --compress-mode=speed %s -o %t.packed
// RUN: %{run} %t.packed
#include "expect.h"
#ifndef __FERRY__
#error "__FERRY__ is not defined"
#endif

int Old = 80, New[30000];
__global__ void read(int *Out, int I) {
#if __CUDA_ARCH__ >= 900
  Out[0] = New[I], Out[1] = 90;
#else
  Out[0] = Old, Out[1] = 80;
#endif
}
int main() {
  int *Out = onDevice<int>(2);
  New[3] = 90;
  read<<<1, 1>>>(Out, 3);
  EXPECT(result(Out) == result(Out + 1) && result(Out));
}
