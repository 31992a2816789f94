// RUN: %{repl} %s | FileCheck %s --match-full-lines
// clang-format off

__device__ int Count = 1;
static __device__ int Private = 10;
__constant__ int Steps[2] = {2, 3};
__managed__ int Both = 7;
template <class T> __device__ T Each = 4;
__device__ int ticket() {
  static int Next;
  return ++Next;
}
__global__ void add() {
  Count += Steps[1];
  ++Private;
  Both *= 2;
  ++Each<int>;
  ticket();
}
__global__ void show() {
  printf("%d %d %d %d %d\n", Count, Private, Both, Each<int>, ticket());
}
add<<<1, 1>>>();
show<<<1, 1>>>();
// CHECK: 4 11 14 5 2
Both
// CHECK-NEXT: 14
int Value = 100;
cudaMemcpyToSymbol(Steps, &Value, sizeof Value, sizeof Value);
cudaMemcpyToSymbol(Private, &Value, sizeof Value);
Both = 1;
add<<<1, 1>>>();
show<<<1, 1>>>();
// CHECK-NEXT: 104 101 2 6 4
cudaMemcpyFromSymbol(&Value, Count, sizeof Value);
Value
// CHECK-NEXT: 104
cudaMemcpyFromSymbol(&Value, Each<int>, sizeof Value);
Value
// CHECK-NEXT: 6
cudaMemcpyFromSymbol(&Value, Both, sizeof Value);
Value
// CHECK-NEXT: 2
cudaMemcpyToSymbol(Count, &Value, 8)
// CHECK-NEXT: cudaErrorInvalidValue
cudaGetLastError();
static __constant__ int Static = 5;
namespace { __constant__ int Hidden = 6; }
__global__ void showStatics() { printf("%d %d\n", Static, Hidden); }
cudaMemcpyToSymbol(Static, &Value, sizeof Value); cudaMemcpyToSymbol(Hidden, &Value, sizeof Value);
showStatics<<<1, 1>>>();
// CHECK-NEXT: 2 2
%reset
show<<<1, 1>>>();
// CHECK-NEXT: 1 10 7 4 1
