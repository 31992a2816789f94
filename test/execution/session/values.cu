// RUN: %{repl} %s 2>&1 | FileCheck %s --match-full-lines
// clang-format off

#include <atomic>
#include <complex>
#include <cuda/std/tuple>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <optional>
#include <tuple>
#include <vector>

// Each is the shortest text that reads back as the same number.
0.1 + 0.2
// CHECK: 0.30000000000000004
1.f / 3
// CHECK-NEXT: 0.33333334
16777216.f
// CHECK-NEXT: 16777216
-1e-7
// CHECK-NEXT: -1e-07
1e300
// CHECK-NEXT: 1e+300
-0.f
// CHECK-NEXT: -0
1.L / 3
// CHECK-NEXT: 0.33333333333333333334
__half(0.1f)
// CHECK-NEXT: 0.1
__half(1.001f)
// CHECK-NEXT: 1.001
__half(65504.f)
// CHECK-NEXT: 65504
__nv_bfloat16(3.14159f)
// CHECK-NEXT: 3.14
__floats2half2_rn(1.5f, INFINITY)
// CHECK-NEXT: {1.5, inf}
std::complex<float>(0.1f, 1.f / 3)
// CHECK-NEXT: (0.1,0.33333334)
-(__int128(1) << 70)
// CHECK-NEXT: -1180591620717411303424

make_double2(0.1, 2)
// CHECK-NEXT: {0.1, 2}
make_uchar3(1, 2, 255)
// CHECK-NEXT: {1, 2, 255}
dim3(4, 2)
// CHECK-NEXT: {4, 2, 1}
float Wide __attribute__((vector_size(8))) = {1, 2.5f};
Wide
// CHECK-NEXT: {1, 2.5}

enum Stage { Load, Sum, Last = Sum };
enum class Side : char { Left, Right };
std::vector<Side>{Side::Right, Side(7)}
// CHECK-NEXT: {Side::Right, 7}
std::make_tuple(Last, "text", std::make_pair('a', true), cudaErrorInvalidValue)
// CHECK-NEXT: {Sum, "text", {'a', true}, cudaErrorInvalidValue}
cuda::std::make_tuple(1, 0.5f)
// CHECK-NEXT: {1, 0.5}
std::vector<std::optional<int>>{3, {}}
// CHECK-NEXT: {3, <no value>}
std::atomic<float>(0.1f)
// CHECK-NEXT: 0.1

struct Base { int Bits : 3, : 2; };
struct Body : Base { float3 At; Stage Stages[2]; std::string Name; char Tag[2]; const char *Wild; };
Body{{-2}, {1, 2, 3}, {Sum, Load}, "sun", {'o', 'k'}, (const char *)16}
// CHECK-NEXT: {{[{][{]}}-2}, {1, 2, 3}, {Sum, Load}, "sun", "ok", 0x10}
class Secret { int Inside = 1; };
Secret()
// CHECK-NEXT: <object of 4 bytes>
struct Metres { double Length; };
std::ostream &operator<<(std::ostream &Out, Metres M) { return Out << M.Length << " m"; }
std::make_pair(Metres{2}, 1)
// CHECK-NEXT: {2 m, 1}

struct Mod { int V; Mod(int V) : V(V % 7) {} operator int() const { return V; } Mod operator*(int K) const { return V * K; } };
class Ratio { float V = 1.f / 3; public: operator float() const { return V; } };
struct Feet { double V; operator double() const { return V; } };
std::ostream &operator<<(std::ostream &Out, const Feet &F) { return Out << F.V << " ft"; }
std::make_tuple(Mod(10), Ratio(), Feet{2.5}, [] {}, 1e15f)
// CHECK-NEXT: {{[{][{]}}3}, 0.33333334, 2.5 ft, <object of 1 bytes>, 1e+15}
std::vector<bool> Bits = {true};
Bits[0]
// CHECK-NEXT: true
struct Half { char Flags[3] = {0, 1, 1}; const char *begin() const { return Flags; } };
Half()
// CHECK-NEXT: {{[{][{]}}0, 1, 1}}
int Early = 1; Early = 5; struct Late { static inline int V = Early; }; Late::V
// CHECK-NEXT: 5
struct Outer { struct Inner { static inline int V = Early; }; };
#define TWO int One = Early; inline int Two = One + 1;
TWO;
Early = 9;
std::make_tuple(Outer::Inner::V, Two, std::integral_constant<int, 3>())
// CHECK-NEXT: {5, 6, 3}

// What has no value shows its declaration.
__global__ void scale(float *X, int N = 4) {}
scale
// CHECK-NEXT: __global__ void scale(float *X, int N = 4)
template <class T> __global__ void fill(T *X) {}
fill
// CHECK-NEXT: template <class T> __global__ void fill(T *X)
__device__ int twice(int X) { return 2 * X; }
twice
// CHECK-NEXT: __device__ int twice(int X)
Metres
// CHECK-NEXT: struct Metres {
// CHECK-NEXT: double Length;
// CHECK-NEXT: }
exit
// CHECK-NEXT: {{.*}}void exit(int{{.*}}
