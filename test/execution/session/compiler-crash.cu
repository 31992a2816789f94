// If the compiler crashes, the cells are compiled again.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo 'inline int stays() { return 8; }' > stays.h && touch goes.h
// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not='{{^}}once'
// clang-format off

int Gain = 1;
int Gain = 2; puts("once"); Gain = 3;
// CHECK: {{^}}once
%timeit -n 1 ++Gain;
%undo
__global__ void k() { printf("gain %d\n", Gain); }
#include "goes.h"
%time nonsense;
// CHECK: error: use of undeclared identifier 'nonsense'
#include "stays.h"
remove("goes.h");
#pragma clang __debug crash
// CHECK: error: the cell was ended by a signal
// CHECK-NEXT: error: 'goes.h' file not found
// CHECK: error: this cell cannot be defined again, and is dropped:
// CHECK-NEXT: #include "goes.h"
// CHECK-NEXT: note: the session has started anew
k<<<1, 1>>>(); stays()
// CHECK-NEXT: gain 2
// CHECK-NEXT: {{^}}8{{$}}
