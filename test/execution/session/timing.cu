// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off

#include <unistd.h>
__device__ int Launches;
__global__ void count() { ++Launches; }
%time int Kept = 5; count<<<1, 1>>>(); Kept
// CHECK: {{^}}5{{$}}
// CHECK-NEXT: compiled in {{[0-9.]+}} ms, ran in {{[0-9.]+}} ms
%time for (int I = 0; I < 2; ++I) {
  count<<<1, 1>>>();
}
// CHECK-NEXT: compiled in
Kept
// CHECK-NEXT: {{^}}5{{$}}
%timeit -n 10 -r 3 int Local = 1; count<<<Local, 1>>>()
// CHECK-NEXT: {{[0-9.]+ (m|µ|n)?s}} ± {{.*}} per loop (mean ± std. dev. of 3 runs, 10 loops each)
Launches
// CHECK-NEXT: {{^}}33{{$}}
Local
// CHECK-NEXT: error: use of undeclared identifier 'Local'

// A sleep takes no less than it is told to, so one loop is enough for a run.
%timeit usleep(25000);
// CHECK: {{^([2-9][0-9]\.[0-9] m|[0-9][0-9][0-9]+ m|[0-9.]+ )s}} ± {{.*}} of 7 runs, 1 loop each)
%timeit -n x count<<<1, 1>>>();
// CHECK-NEXT: error: the option -n of %timeit needs a number
%timeit
// CHECK-NEXT: error: give %timeit the code to repeat
%timeit count<<<1, 1>>>(nonsense);
// CHECK-NEXT: :1:25: error: use of undeclared identifier 'nonsense'
%timeit -n2 -r1 ++Kept
// CHECK: of 1 run, 2 loops each)
Kept
// CHECK-NEXT: {{^}}7{{$}}
