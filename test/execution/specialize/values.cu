// Each kind of marked value is a constant in the kernel, and unmarked data is
// not.
// RUN: %{build} -Werror %s -o %t && %{run} %t 2>&1 | count 0
// RUN: %{build} %{heap} %s -o %t.heap && %{run} %t.heap
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm -DNVVM %s -o %t.nvvm && %{run} %t.nvvm
#include "Inputs/known.h"
#include <array>
#include <complex>
#include <cstring>
#include <memory>

// libNVVM sees through the masks only after it is too late to ask.
#ifdef NVVM
#define knownBits
#else
#define knownBits known
#endif

enum class Mode : short { Fast = 3, Exact = 5 };
struct Padded {
  char Small;
  double Large;
  unsigned Low : 3, High : 6;
  std::array<int, 3> Steps;
};
[[ferry::specialize]] int Count = 4;
[[ferry::specialize]] float Gain = 0.f;
[[ferry::specialize]] Mode Chosen = Mode::Fast;
[[ferry::specialize]] Padded Whole = {1, 2.5, 3, 40, {5, 6, 7}};
[[ferry::specialize]] int Weights[40];
[[ferry::specialize]] const int Read = std::atoi("17");
int Live = 100;

void globals() {
  auto Sum = [] __device__() -> double { return known(Count) + Live; };
  EXPECT(evaluate(Sum) == 104 && added() == 1);
  Live = 200, Gain = 1;
  EXPECT(evaluate(Sum) == 204 && added() == 0);
  Count = 5;
  EXPECT(evaluate(Sum) == 205 && added() == 1);
  Count = 4;
  EXPECT(evaluate(Sum) == 204 && added() == 0);
  EXPECT(DEVICE(known(Live)) == -1 && added() == 0);
  EXPECT(DEVICE(known(int(Chosen)) * known(Read)) == 51 && added() == 1);

  // Values are compared by their bits.
  auto Inverse = [] __device__() -> double { return 1 / known(Gain); };
  for (float Each : {0.f, -0.f}) {
    Gain = Each;
    EXPECT(evaluate(Inverse) == 1 / Each && added() == 1);
  }
  Gain = NAN;
  EXPECT(std::isnan(evaluate(Inverse)) && std::isnan(evaluate(Inverse)));
  EXPECT(added() == 1);
}

void aggregates() {
  auto Ends = [] __device__() -> double {
    return known(+Whole.Small) + known(Whole.Steps[2]);
  };
  EXPECT(evaluate(Ends) == 8 && added() == 1);
  // Neither padding nor a member between those that are read counts.
  std::memset(&Whole.Small + 1, 9, 7);
  Whole.Large = 3.5;
  EXPECT(evaluate(Ends) == 8 && added() == 0);
  auto High = [] __device__() -> double { return knownBits(+Whole.High); };
  EXPECT(evaluate(High) == 40 && added() == 1);
  Whole.Low = 5;
  EXPECT(evaluate(High) == 40 && added() == 0);
  SAME(Whole.Low + Whole.High * Whole.Large);

  for (int I = 0; I < 40; ++I)
    Weights[I] = I * I;
  Count = 40;
  auto Sum = [] __device__() -> double {
    int Total = 0;
#pragma nounroll
    for (int I = 1; I < Count; ++I)
      Total += Weights[I] * (I + Live) - Weights[I - 1];
    return Total + Weights[Live % 40];
  };
  for (Live = 3; Live < 6; ++Live) {
    int Total = Weights[Live];
    for (int I = 1; I < 40; ++I)
      Total += Weights[I] * (I + Live) - Weights[I - 1];
    EXPECT(evaluate(Sum) == Total);
    ++Weights[39];
  }
  EXPECT(added() == 4);
}

struct Job {
  int Before[8];
  [[ferry::specialize]] int Order;
  [[ferry::specialize]] int Taps[2];
  int After;
};
__global__ void scalars(double *Out, [[ferry::specialize]] bool Flag,
                        [[ferry::specialize]] signed char Small,
                        [[ferry::specialize]] double Real,
                        [[ferry::specialize]] int /*Unused*/) {
  *Out = known(+Flag) + known(+Small) * known(Real);
}
__global__ void member(double *Out, Job J) {
  *Out = known(J.Order) + J.Before[J.After];
}
__global__ void changing(double *Out, Job J, [[ferry::specialize]] int Left) {
  while (Left--)
    (&J.Before[0])[J.After] += J.Order++, J.Taps[J.After % 2] += Left;
  *Out = J.Before[J.After] * 1000 + J.Order * 100 + J.Taps[0] * 10 + J.Taps[1];
}
/// It reads the marked members and the others through one pointer.
__global__ void bytes(double *Out, Job J) {
  const auto *All =
      reinterpret_cast<const unsigned char *>(&J) + offsetof(Job, Taps);
  int Total = 0;
#pragma nounroll
  for (size_t I = 0; I < sizeof J - offsetof(Job, Taps); ++I)
    Total += All[I];
  *Out = Total;
}
template <class T>
__global__ void generic(double *Out, [[ferry::specialize]] T Value) {
  *Out = known(Value.real()) + known(Value.imag());
}

void parameters() {
  double *Out = onDevice<double>();
  for (int Unused : {1, 2}) {
    scalars<<<1, 1>>>(Out, true, -3, 1.5, Unused);
    EXPECT(result(Out) == -3.5);
  }
  EXPECT(added() == 1);
  Job J = {{10, 20, 30}, 2, {1, 2}, 0};
  for (J.After = 0; J.After < 3; ++J.After) {
    member<<<1, 1>>>(Out, J);
    EXPECT(result(Out) == 2 + J.Before[J.After]);
    bytes<<<1, 1>>>(Out, J);
    EXPECT(result(Out) == 3 + J.After);
  }
  EXPECT(added() == 2);
  J.After = 1;
  changing<<<1, 1>>>(Out, J, 3);
  EXPECT(result(Out) == 29000 + 500 + 10 + 5);
  generic<<<1, 1>>>(Out, std::complex<float>(3, 4));
  EXPECT(result(Out) == 7 && added() == 2);
}

struct Flags {
  unsigned Before : 3;
  [[ferry::specialize]] int Mode : 10;
  unsigned After : 19;
};
struct Tables {
  int Count, Used[4], Unused[4];
};
using Vector = float __attribute__((ext_vector_type(3)));

__device__ __noinline__ int orderOf(Job J) { return known(J.Order); }
__global__ void passing(double *Out, Job J, Flags F) {
  *Out = orderOf(J) * 1000 + knownBits(+F.Mode) * 10 + int(F.Before + F.After);
}
__global__ void summing(double *Out, [[ferry::specialize]] Tables T) {
  *Out = T.Used[threadIdx.x + T.Count];
  for (int Each : T.Used)
    *Out += Each;
}
__global__ void root(double *Out, [[ferry::specialize]] Vector V, float Live) {
  *Out = sqrtf(known(V.z) + Live);
}

void parts() {
  double *Out = onDevice<double>();
  for (unsigned Other = 0; Other < 3; ++Other) {
    passing<<<1, 1>>>(Out, {{}, 2, {int(Other)}}, {Other, -7, Other});
    EXPECT(result(Out) == 1930 + 2 * Other);
    summing<<<1, 1>>>(Out, {1, {1, 2, 3, 4}, {int(Other)}});
    EXPECT(result(Out) == 12);
  }
  EXPECT(added() == 2);
  root<<<1, 1>>>(Out, Vector{1, 2, 3}, 6);
  EXPECT(result(Out) == 3 && added() == 1);
}

struct Model {
  [[ferry::specialize]] int Depth = 3;
  int Step = 1;
  std::unique_ptr<Job> Next = std::make_unique<Job>();

  double run() const {
    return evaluate([this] __device__() -> double {
      return known(Depth) * 100 + known(Next->Order) * 10 + Step;
    });
  }
};

__device__ __noinline__ int deep(int N) { return N * known(Count); }

void closures() {
  [[ferry::specialize]] int Radius = 2;
  for (int Offset : {10, 20}) {
    EXPECT(DEVICE(known(Radius) + Offset) == 2 + Offset);
    EXPECT(evaluate([&] __device__() -> double {
             return known(Radius) + Offset;
           }) == 2 + Offset);
  }
  EXPECT(added() == 2);

  Model First, Second;
  First.Next->Order = Second.Next->Order = 4;
  Second.Step = 2;
  EXPECT(First.run() == 341 && Second.run() == 342 && added() == 1);
  Second.Next->Order = 5;
  EXPECT(Second.run() == 352 && added() == 1);
  EXPECT(DEVICE(deep(Live)) == Live * Count);
}

int main() {
  globals();
  aggregates();
  parameters();
  parts();
  closures();
}
