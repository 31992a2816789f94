// What the back end lacks by itself: conversions of 128-bit integers, names that
// are not ASCII, and new without its header. Variadic functions run too.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm
// RUN: %{run} %t.nvvm
// RUN: %{build} -fgpu-rdc %s -o %t.rdc
// RUN: %{run} %t.rdc
#include <initializer_list>

// expect.h may include <new>.
#define EXPECT(Condition) ((Condition) ? void() : __builtin_trap())

using Wide = __int128;
using UnsignedWide = unsigned __int128;

template <class From, class To> To convert(From X) { return X; }
template <class From, class To> __global__ void apply(From X, To *Out) {
  *Out = convert<From, To>(X);
}
template <class To, class From> bool convertsAlike(From X) {
  static To *Out;
  To Got;
  if (!Out)
    cudaMalloc(&Out, sizeof(To));
  apply<<<1, 1>>>(X, Out);
  return !cudaMemcpy(&Got, Out, sizeof Got, cudaMemcpyDeviceToHost) &&
         Got == convert<From, To>(X);
}

template <class Real> void checkConversions(int Digits) {
  for (int Top : {0, 30, 62, 63, 64, 65, 90, 125, 126}) {
    // Around a tie, which only the lowest bit may break.
    Wide Base = Wide(1) << Top, Half = Base >> Digits;
    for (Wide X : {Base, Base + Half, Base + Half + 1, Base + 3 * Half,
                   Base + (Base - 1) / 2}) {
      EXPECT(convertsAlike<Real>(X) && convertsAlike<Real>(-X));
      EXPECT(convertsAlike<Real>(2 * UnsignedWide(X)));
      EXPECT(convertsAlike<Wide>(Real(X)) && convertsAlike<Wide>(-Real(X)));
      EXPECT(convertsAlike<UnsignedWide>(2 * Real(X) + Real(0.75)));
    }
  }
}

int größe = 5;
__device__ int zähler = 2;
int fakultät(int X) {
  return X < 2 ? 1 : X * fakultät(X - 1) + fakultät(X - 2);
}
__global__ void prüfe(int *Out) { *Out = fakultät(größe) + zähler; }

struct alignas(256) Aligned {
  int Value;
};
int roundTrip(int X) {
  int *volatile One = new int(X), *volatile Many = new int[X]();
  Aligned *volatile Far = new Aligned{X};
  int Sum = *One + Many[X - 1] + Far->Value + reinterpret_cast<long>(Far) % 256;
  delete One;
  delete[] Many;
  delete Far;
  return Sum;
}
double total(int Count, ...) {
  __builtin_va_list Rest;
  __builtin_va_start(Rest, Count);
  double Sum = 0;
  while (Count--) {
    int Factor = __builtin_va_arg(Rest, int);
    Sum += Factor * __builtin_va_arg(Rest, double);
  }
  __builtin_va_end(Rest);
  return Sum;
}
struct Bytes {
  char A, B, C;
};
int power(Bytes In) { return __builtin_powi(In.A, In.C); }
__global__ void indirect(int *Out, Bytes In) {
  int (*volatile Callee)(Bytes) = power;
  *Out = Callee(In);
}
__global__ void allocate(int *Out) {
  *Out = roundTrip(größe) + total(2, 3, 0.5, größe, 1.5);
}

int main() {
  checkConversions<float>(24);
  checkConversions<double>(53);

  int *Out, Got = 0, Three = 3;
  EXPECT(!cudaMalloc(&Out, sizeof *Out));
  EXPECT(!cudaMemcpyToSymbol(zähler, &Three, sizeof Three));
  prüfe<<<1, 1>>>(Out);
  EXPECT(!cudaMemcpy(&Got, Out, sizeof Got, cudaMemcpyDeviceToHost));
  EXPECT(Got == fakultät(größe) + 3);
  allocate<<<1, 1>>>(Out);
  EXPECT(!cudaMemcpy(&Got, Out, sizeof Got, cudaMemcpyDeviceToHost));
  EXPECT(Got == 10 + 9);
  indirect<<<1, 1>>>(Out, {2, 0, 5});
  EXPECT(!cudaMemcpy(&Got, Out, sizeof Got, cudaMemcpyDeviceToHost));
  EXPECT(Got == 32);
}
