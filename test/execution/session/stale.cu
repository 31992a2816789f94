// RUN: %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=note:
// clang-format off

extern "C" __global__ void k() { printf("first\n"); }
void run() { k<<<1, 1>>>(); }
auto Again = [] { run(); };
struct Solver { void step() { k<<<1, 1>>>(); } };
extern "C" __global__ void k() { printf("second\n"); }
// CHECK: note: the old 'k' is still used by 'run', 'Again', 'Solver'
k<<<1, 1>>>(); run();
// CHECK-NEXT: second
// CHECK-NEXT: first
extern "C" __global__ void k(int X) { printf("third %d\n", X); }
k<<<1, 1>>>(3);
// CHECK-NEXT: third 3
%undo
%undo
k<<<1, 1>>>();
// CHECK-NEXT: second
%ptx k
// CHECK: .entry

extern "C" { __device__ int State = 1; int Plain = 1; __device__ int helper() { return 1; } }
extern "C" { __device__ int State = 2; int Plain = 3; __device__ int helper() { return 4; } }
__global__ void show() { printf("now %d %d %d\n", State, Plain, helper()); }
show<<<1, 1>>>(); State
// CHECK: now 2 3 4
// CHECK-NEXT: {{^}}2{{$}}
int main() { return 1; }
int main() { return 2; }
main()
// CHECK: {{^}}2{{$}}

#define TILE 4
#define AREA (TILE * TILE)
__global__ void area() { printf("area %d\n", AREA); }
int verbose() {
#ifdef VERBOSE
  return 1;
#endif
  return 0;
}
#undef TILE
// CHECK: note: the old value of the macro 'TILE' is still used by 'area'
#define TILE 4
#define VERBOSE
// CHECK-NEXT: note: the old value of the macro 'VERBOSE' is still used by 'verbose'
#define TILE 8
// CHECK: note: previous definition is here
// CHECK: note: the old value of the macro 'TILE' is still used by 'area'
__global__ void area() { printf("area %d\n", AREA); }
area<<<1, 1>>>();
// CHECK-NEXT: area 64

#include <algorithm>
#include <functional>
const int Width = 4;
using Real = float;
__global__ void shared() { __shared__ Real Tile[Width]; printf("%d\n", int(sizeof Tile)); }
const int Width = 8;
// CHECK-NEXT: note: the old 'Width' is still used by the kernel 'shared'
using Real = double;
// CHECK-NEXT: note: the old 'Real' is still used by the kernel 'shared'

__global__ void g() {}
int once() { return 1; }
int Result = once();
template <class T> struct Launcher { struct Inner { void go() { g<<<1, 1>>>(); } }; };
std::function<void()> Stored = [] { g<<<1, 1>>>(); };
void (*Table[])() = {g};
__global__ void g() {} int once() { return 2; }
// CHECK-NEXT: note: the old 'g' is still used by 'Launcher', 'Stored', 'Table'{{$}}

struct Item { int Key; } Items[] = {{2}, {1}};
bool operator<(Item A, Item B) { return A.Key < B.Key; }
std::sort(Items, Items + 2);
bool operator<(Item A, Item B) { return A.Key > B.Key; }
std::sort(Items, Items + 2);
// CHECK-NEXT: warning: this cell still reaches the old 'operator<'

int Target = 1, &Alias = Target, *Pointer = &Target, Copy = Target;
int Target = 2;
// CHECK-NEXT: note: the old 'Target' is still used by 'Alias', 'Pointer'{{$}}
