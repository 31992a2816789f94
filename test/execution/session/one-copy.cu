// Whatever holds state exists once, and is initialized once, for all cells.
// RUN: %{repl} %s 2>&1 | FileCheck %s --match-full-lines
// clang-format off

#include <string>
#include <thread>
int Calls;
struct { int N = ++Calls; int next() { static int Count = ++Calls; return ++Count; } } Unnamed;
__global__ void peek() { printf("%d\n", Unnamed.N); }
Unnamed.N += 6;
peek<<<1, 1>>>();
// CHECK: 7
Unnamed.next();
Unnamed.next()
// CHECK-NEXT: 4
Calls
// CHECK-NEXT: 2

auto Counter = [N = 0]() mutable { static int M; return ++N + ++M; };
Counter();
Counter()
// CHECK-NEXT: 4
static std::string Text = "a";
namespace { int Hidden = ++Calls; }
enum { Off, On } Switch;
inline int Inline = ++Calls;
template <class T> struct Holder { static inline int Value = ++Calls; };
const std::string &Temporary = std::string("kept");
Text += "b"; ++Hidden; Switch = On; ++Inline; ++Holder<int>::Value;
printf("%s %d %d %d %d %s %d\n", Text.c_str(), Hidden, Switch, Inline, Holder<int>::Value, Temporary.c_str(), Calls);
// CHECK-NEXT: ab 4 1 5 6 kept 5

struct Pair { int A, B; };
auto [Left, Right] = Pair{++Calls, 2};
Left += 10;
Left + Right + Calls
// CHECK-NEXT: 24
static union { int Whole; char Part; };
Whole = 9;
Whole
// CHECK-NEXT: 9
thread_local int Mine = 1;
++Mine;
std::thread([] { Mine = 50; }).join();
Mine
// CHECK-NEXT: 2

__device__ struct { int N; } OnDevice;
__global__ void bump() { ++OnDevice.N; }
__global__ void show() { printf("%d\n", OnDevice.N); }
bump<<<1, 1>>>(); show<<<1, 1>>>();
// CHECK-NEXT: 1
