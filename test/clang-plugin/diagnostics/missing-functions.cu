// The advice on a function that the device lacks depends on the function.
// RUN: not %{ferry} --cuda-device-only -S %s -o /dev/null 2>&1 | FileCheck %s
#include <cstdio>
#include <cstdlib>
#include <iostream>

// CHECK: reaches 'std::ostream::operator<<'
// CHECK: to fix this, print with printf
__global__ void stream(int X) { std::cout << X; }

// CHECK: reaches 'rand'
// CHECK: to fix this, give each thread a generator of its own
__global__ void draw(int *Out) { *Out = std::rand(); }

// CHECK: reaches 'elsewhere'
// CHECK: to fix this, include its definition in this file, {{.*}}ferry::overlay(elsewhere)
int elsewhere();
__global__ void call(int *Out) { *Out = elsewhere(); }

// CHECK: reaches 'getenv'
// CHECK: to fix this, write a __device__ function to stand for 'getenv'
__global__ void system(char **Out) { *Out = std::getenv("HOME"); }

// CHECK: reaches 'fprintf'
// CHECK: to fix this, print with fprintf or fputs, name stdout or stderr
__global__ void file(FILE *To) { std::fprintf(To, "text"); }

// CHECK: reaches '__atomic_load'
struct Wide {
  int Parts[3];
};
void fetch(Wide *From, Wide *To) { __atomic_load(From, To, __ATOMIC_RELAXED); }
__global__ void atomic(Wide *From, Wide *To) { fetch(From, To); }
