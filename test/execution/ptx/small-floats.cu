// RUN: %{build} %s -o %t
// RUN: %{run} %t
// The functions of cuda_fp16.h, cuda_bf16.h and cuda_fp8.h are inline PTX on the
// device and C++ on the host. Both give the same results.
#include "expect.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

constexpr int Values = 16, Cases = Values * Values, Most = 64;

struct Results {
  float Exact[Most], Rough[Most];
};

#ifdef __CUDA_ARCH__
#define EITHER(Device, Host) float(Device)
#else
#define EITHER(Device, Host) float(T(Host))
#endif

template <class T, class Pair> __host__ __device__ Results compute(int Case) {
  const float Edges[Values] = {0,        -0.f,  1,        -1.5f, 2.5f,  0.1f,
                               3.14159f, -7,    257,      65519, 65520, 1e-7f,
                               -3e-5f,   1e38f, INFINITY, NAN};
  float X = Edges[Case % Values], Y = Edges[Case / Values];
  T A(X), B(Y);
  Pair P(A, B), Q(B, B), Sum = P + Q, Product = __hmul2(P, Q),
                         Less = __hlt2(P, Q);
  X = A, Y = B;
  float Small = std::fabs(X) < 10 ? X : 1;
  T S(Small);
  return {{A,
           __hadd(A, B),
           __hsub(A, B),
           __hmul(A, B),
           __hadd_sat(A, B),
           __hneg(A),
           __habs(A),
           __hmax(A, B),
           __hmin_nan(A, T(2.f)),
           T(Case * 259 - 3000),
           T(double(X) * Y),
           T(1ULL << Case % 64),
           Sum.x,
           Sum.y,
           Product.x,
           Less.x,
           __lowhigh2highlow(P).x,
           __high2float(P),
           float(A < B),
           float(__hgeu(A, B)),
           float(__hisnan(A)),
           float(__hisinf(A)),
           float(__hbeq2(P, Q)),
           float(__hne2_mask(P, Q)),
           float(int(S)),
           float(static_cast<signed char>(S)),
           float(__nv_fp8_e4m3(X)),
           float(__nv_fp8_e5m2(A)),
           EITHER(__hfma(S, T(3.f), T(0.5f)), 3 * Small + 0.5f),
           EITHER(hfloor(A), std::floor(X)),
           EITHER(hrint(A), std::rint(X)),
           EITHER(__shfl_xor_sync(~0U, A, 1), Edges[(Case ^ 1) % Values])},
          {__hdiv(S, T(3.f)), EITHER(hexp(S), std::exp(Small)),
           EITHER(h2exp2(Pair(S, S)).y, std::exp2(Small)),
           EITHER(hlog(A), std::log(X)), EITHER(h2log10(P).y, std::log10(Y)),
           EITHER(hsqrt(A), std::sqrt(X)), EITHER(hrsqrt(A), 1 / std::sqrt(X)),
           EITHER(hrcp(S), 1 / Small), EITHER(hsin(S), std::sin(Small)),
           EITHER(hcos(S), std::cos(Small))}};
}

template <class T, class Pair> __global__ void all(Results *Out, Pair *Sums) {
  Out[threadIdx.x] = compute<T, Pair>(threadIdx.x);
  atomicAdd(Sums, Pair(T(1.f), T(-0.5f)));
  atomicAdd(&Sums[1].y, __ldg(&Sums[2].x) + T(0.25f));
}

bool agree(float Got, float Wanted, float Tolerance) {
  return std::isnan(Wanted) ? std::isnan(Got)
         : Got == Wanted
             ? std::signbit(Got) == std::signbit(Wanted)
             : std::fabs(Got - Wanted) < Tolerance * std::fabs(Wanted);
}

template <class T, class Pair> int mistakes(const char *Name, float Tolerance) {
  Results *Out = onDevice<Results>(Cases);
  Pair *Sums = onDevice<Pair>(3);
  all<T><<<1, Cases>>>(Out, Sums);
  EXPECT(float(result(Sums).x) == 256 && float(result(Sums).y) == -128);
  EXPECT(float(result(Sums + 1).x) == 0 && float(result(Sums + 1).y) == 64);
  int Count = 0;
  for (int Case = 0; Case < Cases; ++Case) {
    Results Got = result(Out + Case), Wanted = compute<T, Pair>(Case);
    for (int I = 0; I < Most; ++I)
      if (!agree(Got.Exact[I], Wanted.Exact[I], 0) ||
          !agree(Got.Rough[I], Wanted.Rough[I], Tolerance))
        Count +=
            std::printf("%s, case %d, results %d: %a and %a, not %a and %a\n",
                        Name, Case, I, Got.Exact[I], Got.Rough[I],
                        Wanted.Exact[I], Wanted.Rough[I]) > 0;
  }
  return Count;
}

int main() {
  EXPECT((mistakes<half, half2>("half", 0x1p-9f) +
              mistakes<nv_bfloat16, nv_bfloat162>("bfloat", 0x1p-6f) ==
          0));
}
