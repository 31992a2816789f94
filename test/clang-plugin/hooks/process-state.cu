// With in-memory, the device side runs on a thread, and depends on two settings
// that are global to the process.
// RUN: strace -f -o %t.trace -e trace=mprotect \
// RUN:   %{minimal} --cuda-host-only -fplugin-arg-ferry-in-memory=sm_90 --cuda-include-ptx=sm_90 \
// RUN:   -Xarch_device -mllvm=-nvptx-prec-divf32=0 -S -emit-llvm %s -o - | FileCheck %s

// An -mllvm option for the device reaches the NVPTX back end.
// CHECK: div.approx.f32
__global__ void kernel(float *Out) { Out[0] /= Out[1]; }

// The thread's heap grows in large steps. Without M_TOP_PAD, glibc calls mprotect
// for every page or two, which is over a thousand times for this file.
// RUN: awk 'END { exit NR > 500 }' %t.trace
#ifdef __CUDA_ARCH__
template <int N> struct Filler {};
template <class, int... N> struct Many : Filler<N>... {};
__make_integer_seq<Many, int, 1000> *Unused;
static_assert(sizeof(*Unused) == 1);
#endif
