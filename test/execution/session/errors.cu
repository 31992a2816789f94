// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not='<session>'
// clang-format off

#include <vector>
int Kept = 1;
int Kept = 2; int Lost = 3; puts("ran"); nonsense;
// CHECK-NOT: {{^}}ran
// CHECK: error: use of undeclared identifier 'nonsense'
Kept
// CHECK: {{^}}1{{$}}
Lost
// CHECK: error: use of undeclared identifier 'Lost'

// An error that only the device side sees.
int elsewhere();
int Lost = 4; __global__ void k() { elsewhere(); }
// CHECK: error: {{.*}}elsewhere
Lost
// CHECK: error: use of undeclared identifier 'Lost'
__global__ void k() { printf("fixed\n"); }
k<<<1, 1>>>();
// CHECK: {{^}}fixed
__global__ void k() { asm("not ptx" ::"x"(1)); }
// CHECK: error: invalid input constraint
k<<<1, 1>>>();
// CHECK: {{^}}fixed

elsewhere()
// CHECK: error: the cell uses 'elsewhere', which has no definition
int elsewhere() { return 5; }
elsewhere()
// CHECK: {{^}}5{{$}}

// What a failed cell has instantiated is there for the next.
std::vector<short> Shorts(3); Shorts.push_back(1); nonsense;
// CHECK: error: use of undeclared identifier 'nonsense'
std::vector<short> Shorts(3); Shorts.push_back(1);
Shorts
// CHECK: {0, 0, 0, 1}
struct Broken { int X = ; };
// CHECK: error: expected expression
struct Broken { int X = 6; };
Broken().X
// CHECK: {{^}}6{{$}}
}
// CHECK: error: extraneous closing brace
#include <absent.h>
// CHECK: error: 'absent.h' file not found
throw std::runtime_error("thrown");
// CHECK: error: the cell threw an exception: thrown
%absent
// CHECK: error: there is no command '%absent'
%load absent
// CHECK: error: cannot load libabsent.so
#define TAKEN_BACK 1
%undo
TAKEN_BACK
// CHECK: error: use of undeclared identifier 'TAKEN_BACK'

__global__ void store(int *To) { *To = Kept; printf("stored %d\n", *To); }
store<<<1, 1>>>(nullptr);
// CHECK: error: a kernel has failed: an illegal memory access
// CHECK-NEXT: type %reset
%reset
int *Place; cudaMalloc(&Place, 4);
store<<<1, 1>>>(Place);
// CHECK: {{^}}stored 1

// A new prototype does not find the old definition.
extern "C" int shape() { return 1; }
extern "C" int shape(int);
shape(2)
// CHECK: error: the cell uses 'shape', which has no definition

// What an exception has left without a value is named, also at each use.
int First = 1, Bad = std::stoi("abc"), Later = First + 41;
// CHECK: error: the cell threw an exception
// CHECK-NEXT: this leaves 'Bad', 'Later' without a value
int later() { return Later; }
// CHECK-NEXT: warning: this cell depends on 'Later'
Later = Later + 1;
// CHECK-NEXT: warning: this cell depends on 'Later'
printf("%d\n", Later); Later = 3;
// CHECK-NEXT: {{^}}1{{$}}
// CHECK-NEXT: warning: this cell depends on 'Later'
later()
// CHECK-NEXT: {{^}}3{{$}}
Kept ? 1
// CHECK-NEXT: {{^}}the end of cell {{[0-9]+}}: error: expected ':'
// CHECK: error: expected expression
