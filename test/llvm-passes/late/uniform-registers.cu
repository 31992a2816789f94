// ptxas keeps the loop's counter in a uniform register across a recursive call,
// from which the threads of a warp can return apart. It must not once the
// function is guarded, and the warp gathers after the call. If the first check
// fails, ptxas has changed.
// REQUIRES: cuobjdump
// DEFINE: %{sass} = --cuda-device-only -O2 -c %s -o %t.cubin && cuobjdump -sass %t.cubin
// RUN: %{ferry} -DPLACE=__device__ %{sass} | FileCheck %s --check-prefix=STOCK
// RUN: %{ferry} -DPLACE= %{sass} | FileCheck %s
// RUN: %{ferry} -DPLACE= -fplugin-arg-ferry-backend=nvvm %{sass} | FileCheck %s

// STOCK: UIADD3 [[COUNTER:UR[0-9]+]], [[COUNTER]], {{-?}}0x1
// CHECK-NOT: UIADD3 {{.*}}, {{-?}}0x1
// CHECK: CALL.REL
// CHECK: WARPSYNC
// CHECK-NOT: UIADD3 {{.*}}, {{-?}}0x1
PLACE __attribute__((noinline)) unsigned walk(unsigned X, int Depth) {
  X = X * 1664525 + 1013904223;
  return !Depth || !(X >> 30) ? X : (walk(X, Depth - 1) ^ X) * 3;
}

__global__ void run(unsigned *Out, int Count, int Depth) {
  unsigned Sum = threadIdx.x;
#pragma nounroll
  for (int I = 0; I < Count; ++I)
    Sum += walk(Sum, Depth);
  Out[threadIdx.x] = Sum;
}
