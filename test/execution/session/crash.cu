// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not='{{^}}once'
// clang-format off

#include <cstdlib>
int Gain = 1;
int Gain = 2; puts("once"); Gain = 3;
// CHECK: {{^}}once
__global__ void k() { printf("gain %d\n", Gain); }
int Undone;
%undo
int Lost; *(volatile int *)nullptr = 0;
// CHECK: error: the cell was ended by a signal: Segmentation fault
// CHECK-NEXT: note: the session has started anew
k<<<1, 1>>>();
// CHECK: gain 2
Lost + Undone
// CHECK: error: use of undeclared identifier 'Lost'
// CHECK: error: use of undeclared identifier 'Undone'

// A definition that works only once is dropped, and the others stay.
#include <sys/stat.h>
#include <unistd.h>
std::string Mark = "/tmp/ferry-test-" + std::to_string(getppid());
int Fickle = mkdir(Mark.c_str(), 0700) ? (rmdir(Mark.c_str()), abort(), 0) : 1;
int Later = 6;
abort();
// CHECK: error: the cell was ended by a signal: Aborted
// CHECK-NEXT: error: this cell cannot be defined again, and is dropped:
// CHECK-NEXT: int Fickle
Later
// CHECK: {{^}}6{{$}}
