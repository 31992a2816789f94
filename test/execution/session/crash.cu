// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: echo 'inline int fromHeader() { return 8; }' > once.h
// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not='{{^}}once'
// clang-format off

#include <cstdlib>
int Gain = 1;
int Gain = 2; puts("once"); Gain = 3;
// CHECK: {{^}}once
__global__ void k() { printf("gain %d\n", Gain); }
int Undone;
%undo
int Kept = 4; *(volatile int *)nullptr = 0;
// CHECK: error: the cell was ended by a signal: Segmentation fault
// CHECK-NEXT: note: the session has started anew
k<<<1, 1>>>();
// CHECK: gain 2
Kept + Undone
// CHECK: error: use of undeclared identifier 'Undone'

// An initializer that works only once is left out, and all else stays.
#include <sys/stat.h>
int Before = Kept + 1, Fickle = mkdir("mark", 0700) ? (abort(), 0) : 1, After = Kept + 2, Next = Fickle + 1;
int Throws = mkdir("other", 0700) ? throw std::runtime_error("twice") : 1;
__global__ void names() { printf("names %d %d %d\n", Before, Fickle, After); }
abort();
// CHECK: error: the cell was ended by a signal: Aborted
// CHECK-NEXT: error: the initializer of 'Fickle' has failed this time: {{.*}} Aborted
// CHECK-NEXT: this leaves it without a value
// CHECK-NEXT: error: the initializer of 'Throws' has failed this time: {{.*}} twice
names<<<1, 1>>>();
// CHECK: names 5 0 6
// CHECK-NEXT: warning: this cell depends on 'Fickle', whose initializer has not finished
Next
// CHECK: warning: this cell depends on 'Fickle'
Fickle = 9; names<<<1, 1>>>();
// CHECK: names 5 9 6
int Never = (abort(), 1);
// CHECK-NEXT: error: the cell was ended by a signal: Aborted
// CHECK-NEXT: this leaves 'Never' without a value
// CHECK-NEXT: note: the session has started anew

// A restart compiles nothing, so it needs no header.
#include "once.h"
remove("once.h"); abort();
// CHECK-NEXT: error: the cell was ended by a signal: Aborted
// CHECK-NEXT: note: the session has started anew
fromHeader()
// CHECK-NEXT: {{^}}8{{$}}
