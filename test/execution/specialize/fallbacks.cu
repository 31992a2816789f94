// The limit on variants, the switch, and a compiler that is missing or fails.
// UNSUPPORTED: stage-build, stage-run
// RUN: %{build} %s -Wl,--enable-new-dtags -o %t
// RUN: %t 2>&1 | FileCheck %s --check-prefix=MANY --implicit-check-not="{{^}}ferry:"
// MANY: ferry: note: kernel 'square' has 16 variants, {{.*}} 'Step' keeps changing, and has had 17 values
// MANY: 17 variants, 19 constant
// RUN: env FERRY_SPECIALIZE=0 %t 2>&1 | FileCheck %s --check-prefix=NONE --implicit-check-not="{{^}}ferry:"
// NONE: 0 variants, 0 constant
//
// RUN: rm -rf %t.lib && mkdir %t.lib && cp %{prefix}/lib/libferry_rt_core.so.1 %t.lib
// RUN: env LD_LIBRARY_PATH=%t.lib %t 2>&1 | \
// RUN:   FileCheck %s --check-prefix=MISSING --implicit-check-not="{{^}}ferry:"
// MISSING: ferry: warning: kernel 'square' runs its general code, because it cannot be specialized: cannot load {{.*}}libferry_jit.so
// MISSING: 0 variants, 0 constant
//
// RUN: %{build} -fplugin-arg-ferry-backend=nvptx -DFAIL %s -o %t.fail && %t.fail 2>&1 | FileCheck %s --check-prefix=FAILS
// FAILS: ferry: warning: kernel 'square' runs its general code, because it cannot be specialized:
// FAILS-NOT: ferry: warning
// FAILS: 1 variants, 1 constant
#include "Inputs/known.h"

[[ferry::specialize]] int Power = 2;
__global__ void square(int *Out, int *Constant,
                       [[ferry::specialize]] int Step) {
  *Out = Power == 2 ? Step * Step : 0;
  *Constant += __builtin_constant_p(Step);
#ifdef FAIL
  // The back end cannot take an immediate operand that is not a constant.
  if (__builtin_constant_p(Step))
    asm volatile("// %0" ::"n"(*Constant));
#endif
}
__global__ void other(int *Constant) {
  *Constant += __builtin_constant_p(Power);
}

int main() {
  int *Out = onDevice<int>(2);
  for (int Step = 0; Step < 42; ++Step) {
    square<<<1, 1>>>(Out, Out + 1, Step % 40);
    EXPECT(result(Out) == Step % 40 * (Step % 40));
  }
  other<<<1, 1>>>(Out + 1);
  std::printf("%u variants, %d constant\n", added(), result(Out + 1));
}
