// A fatal error of the back end is an error that names the function. That needs
// the pass manager's stack entry.
// RUN: not %{ferry} -O2 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=PLEASE
// RUN: not %{ferry} -O2 -c %s -o %t.o --cuda-host-only -fplugin-arg-ferry-in-memory 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=PLEASE

// CHECK: error: the back end cannot compile 'pick', or a function that was inlined there: Cannot select
// CHECK-NEXT: in 'pick'
// CHECK-NEXT: called from 'run'
// CHECK-NEXT: to fix this
__attribute__((noinline)) int pick(int Which) {
  void *volatile Targets[] = {&&First, &&Second};
  goto *Targets[Which];
First:
  return 1;
Second:
  return 2;
}
__global__ void run(int *Out) { *Out = pick(*Out); }
