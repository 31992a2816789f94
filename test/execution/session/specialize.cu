// RUN: not %{repl} %s 2>&1 | FileCheck %s --match-full-lines
// clang-format off

#include <ferry/ferry.h>
[[ferry::specialize]] int Step = 2;
__device__ int Total = 1;
__global__ void first() { ++Total; }
first<<<1, 1>>>();
__global__ void advance() {
  Total += Step;
  printf("%d %d\n", Total, __builtin_constant_p(Step));
}
advance<<<1, 1>>>();
// CHECK: 4 1
Step = 10;
advance<<<1, 1>>>();
// CHECK-NEXT: 14 1

__device__ int next(int X) { return X + 1; }
__device__ int (*Earlier)(int) = next;
__global__ void call() { printf("%d %d\n", Earlier(Step), __builtin_constant_p(Step)); }
call<<<1, 1>>>();
// CHECK-NEXT: 11 1

[[ferry::specialize]] int *Wrong = Undeclared;
// CHECK: {{.*}}error: use of undeclared identifier 'Undeclared'
[[ferry::specialize]] int *Other; int Late = Undeclared;
// CHECK: {{.*}}error: use of undeclared identifier 'Undeclared'
// CHECK-NOT: {{.*}}error{{.*}}
%reset
advance<<<1, 1>>>();
// CHECK: 11 1
printf("%d variants\n", int(ferry::stats().specializations));
// CHECK: 3 variants
