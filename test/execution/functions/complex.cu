// The device's complex and wide-character functions agree with the C library's.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <complex>
#include <cwchar>
#include <string_view>

// clang-format off
#define FUNCTIONS(X)                                                           \
  X(cacos) X(cacosh) X(casin) X(casinh) X(catan) X(catanh) X(ccos) X(ccosh)    \
  X(cexp) X(clog) X(cproj) X(csin) X(csinh) X(csqrt) X(ctan) X(ctanh)
// clang-format on
constexpr int Count = 17;

void applyAll(double X, double Y, _Complex double *Wide,
              _Complex float *Narrow) {
  _Complex double Z = __builtin_complex(X, Y);
  _Complex float Short = Z;
#define APPLY(Name)                                                            \
  *Wide++ = __builtin_##Name(Z);                                               \
  *Narrow++ = __builtin_##Name##f(Short);
  FUNCTIONS(APPLY)
  *Wide = __builtin_cpow(Z, __builtin_complex(0.5, -0.25));
  *Narrow = __builtin_cpowf(Short, __builtin_complex(0.5f, -0.25f));
}
struct Results {
  _Complex double Wide[Count];
  _Complex float Narrow[Count];
};
__global__ void apply(double X, double Y, Results *Out) {
  applyAll(X, Y, Out->Wide, Out->Narrow);
}

double standard(double X) {
  std::complex<double> Z(X, -0.75);
  return std::norm(tan(Z) + tanh(Z) + pow(Z, Z) + pow(Z, 3) + log10(Z) +
                   asin(Z) + acos(Z) + atan(Z) + asinh(Z) + acosh(Z) +
                   atanh(Z) + proj(Z) + std::polar(X, 2.0));
}

int wide(int At) {
  wchar_t Text[8];
  std::wmemset(Text, L'-', 8);
  std::wmemcpy(Text, L"abcde", 6);
  std::wmemmove(Text + 1, Text, At);
  std::wstring_view View(Text);
  return View.size() + 10 * View.find(L'e') + 100 * (View < L"ab");
}

int main(int One, char **) {
  Results *Out = onDevice<Results>(), Wanted;
  // The zeros lie on either side of the branch cuts.
  for (double X : {-25.0, -2.0, -0.0, 0.0, 1e-9, 0.5, 3.0})
    for (double Y : {-4.0, -0.0, 0.0, 0.25, 30.0}) {
      if (!X && !Y)
        continue;
      apply<<<1, 1>>>(X, Y, Out);
      applyAll(X, Y, Wanted.Wide, Wanted.Narrow);
      Results Got = result(Out);
      for (int I = 0; I < Count; ++I) {
        double Size = __builtin_cabs(Wanted.Wide[I]);
        EXPECT(__builtin_cabs(Got.Wide[I] - Wanted.Wide[I]) <= 1e-14 * Size);
        EXPECT(__builtin_cabsf(Got.Narrow[I] - Wanted.Narrow[I]) <=
               5e-6 * Size);
      }
    }
  SAME(standard(1.25 * One));
  SAME(wide(2 * One));
}
