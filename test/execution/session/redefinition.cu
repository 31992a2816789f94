// RUN: %{repl} %s 2>&1 | FileCheck %s --match-full-lines
// clang-format off

__device__ int value() { return 1; }
__global__ void old() { printf("old %d\n", value()); }
__device__ int value() { return 2; }
// CHECK: note: the old 'value' is still used by the kernel 'old'
__global__ void fresh() { printf("fresh %d\n", value()); }
old<<<1, 1>>>();
// CHECK-NEXT: old 1
fresh<<<1, 1>>>();
// CHECK-NEXT: fresh 2
__global__ void fresh() { printf("again %d\n", value()); }
fresh<<<1, 1>>>();
// CHECK-NEXT: again 2

int Size = 4;
__global__ void size() { printf("size %g\n", double(Size)); }
double Size = 2.5;
// CHECK-NEXT: note: the old 'Size' is still used by the kernel 'size'
size<<<1, 1>>>();
// CHECK-NEXT: size 4
__global__ void size() { printf("size %g\n", double(Size)); }
size<<<1, 1>>>();
// CHECK-NEXT: size 2.5

__device__ int State = 1;
__device__ long State = 2;
__global__ void state() { printf("state %ld\n", State); }
state<<<1, 1>>>();
// CHECK-NEXT: state 2

struct Point { int X; int get() { return X; } };
template <class T> __global__ void measure(T P) { printf("%d %d\n", int(sizeof P), P.get()); }
measure<<<1, 1>>>(Point{3});
// CHECK-NEXT: 4 3
struct Point { int X, Y; int get() { return Y; } };
// CHECK-NEXT: note: the old 'Point' is still used by the kernel 'measure'
measure<<<1, 1>>>(Point{3, 4});
// CHECK-NEXT: 8 4
template <class T> __global__ void measure(T P) { printf("anew %d\n", P.X); }
measure<<<1, 1>>>(Point{5, 6});
// CHECK-NEXT: anew 5

int half(int X) { return X / 2; }
double half(double X) { return X / 2; }
long half(int X) { return X * 100; }
half(3) + half(3.)
// CHECK-NEXT: 301.5
%undo
%undo
half(3)
// CHECK-NEXT: 1

using Real = float;
using Real = double;
sizeof(Real)
// CHECK-NEXT: 8
enum Colour { Red, Green };
enum Colour { Green, Red };
int(Red)
// CHECK-NEXT: 1
namespace n { int f() { return 1; } int g() { return 10; } }
namespace n { int f() { return 2; } }
n::f() + n::g()
// CHECK-NEXT: 12
auto Lambda = [] { return 1; };
auto Lambda = [] { return 2; };
Lambda()
// CHECK-NEXT: 2
template <class T> struct Box { static int id() { return 1; } };
Box<int>::id();
template <class T> struct Box { static int id() { return 2; } };
Box<int>::id()
// CHECK-NEXT: 2
constexpr int N = 4;
constexpr int N = 8;
N
// CHECK-NEXT: 8

// An unnamed struct is known by its typedef.
#include <vector>
typedef struct { float X, Y; } Body;
std::vector<Body>(4).size()
// CHECK-NEXT: 4
typedef struct { float X, Y, Z; } Body;
std::vector<Body>(2, {1.5f, 2, 3})
// CHECK-NEXT: {{[{][{]}}1.5, 2, 3}, {1.5, 2, 3}}
typedef struct Node { int A; } Node;
typedef struct Node { int A, B; } Node;
sizeof(Node)
// CHECK-NEXT: 8

extern "C" __global__ void plain() { printf("old\n"); }
extern "C" __global__ void plain() { printf("new\n"); }
extern "C" __global__ void plain();
plain<<<1, 1>>>();
// CHECK-NEXT: new

// An overload's redefinition does not keep a prototype from the library.
int getppid(int) { return 1; }
int getppid(int) { return 2; }
extern "C" int getppid() noexcept;
getppid() >= 0
// CHECK-NEXT: true
