// RUN: not %{ferry} -O0 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %{ferry} -O3 -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %{ferry} -DLAYOUT -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=LAYOUT
// RUN: not %{ferry} -DCODE -O0 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CODE --implicit-check-not=error:
// RUN: not %{ferry} -DCODE -O2 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=CODE --implicit-check-not=error:
#if defined(LAYOUT)
// LAYOUT: refusals.cu:[[@LINE+5]]:{{.*}} 'Ledger[].Sum', a 'long double', takes 8 bytes on the device and 16
struct Entry {
  long double Sum;
  int Count;
};
Entry Ledger[2];
struct Sided {
#ifdef __CUDA_ARCH__
  int Extra;
#endif
  int Value;
};
// LAYOUT: 'Uneven' has the field 'Extra' only on the device
Sided Uneven;
__global__ void read(int *Out) { *Out = Ledger[*Out].Count + Uneven.Value; }

#elif defined(CODE)
#include <iostream>
#include <x86intrin.h>
int sensor();
int smooth() { return sensor() / 2; }
int ticks() { return __rdtsc(); }
int assembly(int X) {
  asm("bswap %0" : "+a"(X));
  return X;
}
double wide(double X) { return X * 1.1L; }
int chatty(int X, bool Loud) {
  if (Loud)
    std::cerr << X;
  return X;
}
void print(int X) { std::cout << X; }
// CODE-DAG: error: ferry: device code in 'run' reaches 'sensor', which has no body
// CODE-DAG: in 'smooth' at {{.*}}refusals.cu
// CODE-DAG: ferry::overlay(sensor)
// CODE-DAG: error: {{.*}} intrinsic '__rdtsc'
// CODE-DAG: error: {{.*}} assembly code
// CODE-DAG: error: {{.*}} long double arithmetic
// CODE-DAG: error: {{.*}}operator<<
__global__ void run(int *Out) {
  *Out = smooth() + ticks() + assembly(*Out) + wide(*Out) + chatty(*Out, false);
  print(*Out);
}

#else
int Count;
// CHECK: refusals.cu:[[@LINE+4]]:{{.*}} error: ferry: kernel 'write' writes the host variable 'Count'
// CHECK: called from 'bump' at
// CHECK: called from 'write' at
// CHECK: declare 'Count' {{\[\[}}ferry::writeback]]
__device__ __noinline__ void bump(int *P) { atomicAdd(P, 1); }
__global__ void write() { bump(&Count); }

thread_local int Mine;
// CHECK: refusals.cu:[[@LINE+1]]:{{.*}} error: {{.*}} thread_local variable 'Mine'
__global__ void local(int *Out) { *Out = Mine; }

// A virtual call on a host object is no error.
struct Shape {
  __host__ __device__ virtual int area() const { return 1; }
} Host;
__device__ int ask(const Shape &S) { return S.area(); }
__global__ void dispatch(int *Out) { *Out = ask(Host); }

// CHECK: warning: {{.*}} lets the address of 'Count' escape
__global__ void leak(const int **Out) { *Out = &Count; }
#endif
