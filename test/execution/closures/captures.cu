// RUN: %{build} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
#include "expect.h"
#include <ferry/ferry.h>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct Layer {
  std::vector<float> Bias;
  const float *Weights = nullptr;
};
struct {
  std::vector<Layer> Layers;
  std::optional<std::string> Label;
  std::variant<int, std::vector<int>> Either;
  std::vector<bool> Flags;
} Model;
struct Samples {
  float *First;
  int Count;
};
template <> struct ferry::container_traits<Samples> {
  using element_type = float;
  static const float *data(const Samples &S) { return S.First; }
  static size_t size(const Samples &S) { return S.Count; }
};
struct Ramp {
  int Start = 4;
  double at(int I) const {
    return evaluate([=] __device__ { return Start + I; });
  }
};
[[ferry::writeback]] std::vector<int> Bins(3);
struct {
  [[ferry::writeback]] int Seen = 0;
  int Limit = 5;
} Tally;
int hostCode() { return 1; }
int hostOnly() { return std::fgetc(stdin); }
int (*Callback)() = hostCode;
struct Shape {
  __host__ __device__ virtual int area() const { return 7; }
} Outline;
__device__ int ask(const Shape &S) { return S.area(); }

int main(int One, char **) {
  int Scale = 2, Values[3] = {1, 2, 3}, &Middle = Values[One];
  auto Body = [&] __device__ {
    return Scale * Values[One] + (&Middle - Values);
  };
  EXPECT(evaluate(Body) == 5);
  Scale = 10;
  EXPECT(evaluate(Body) == 21 && Ramp().at(2) == 6);

  Model = {{{{1, 2}}, {}, {{5, 6, 7}}},
           "ab",
           std::vector<int>{8, 9},
           std::vector<bool>(70)};
  Model.Flags[69] = true;
  SAME(Model.Layers[2 * One].Bias.back() + Model.Layers[One].Bias.size());
  SAME((*Model.Label)[One] + std::get<1>(Model.Either)[One] +
       Model.Flags[68 + One]);
  float Floats[] = {1, 20};
  Samples Mine = {Floats, 2};
  SAME(Mine.First[One]);

  EXPECT(DEVICE(atomicAdd(&Bins[One], 4) +
                atomicAdd(&Tally.Seen, Tally.Limit)) == 0);
  EXPECT(Bins[1] == 4 && Tally.Seen == 5);

  // CHECK: 'Model.Layers[2].Weights' points to host memory
  Model.Layers[2].Weights = Floats;
  EXPECT(REFUSED(Model.Layers[2 * One].Weights[0]));
  Model.Layers[2].Weights = Model.Layers[0].Bias.data() + 1;
  SAME(Model.Layers[2 * One].Weights[0] + Model.Layers[One - 1].Bias[0]);
  // CHECK: may write host data through 'Model.Layers[0].Bias'
  EXPECT(REFUSED(Model.Layers[0].Bias[0] = 1));
  EXPECT(DEVICE(Callback()) == 1 && DEVICE(ask(Outline)) == 7);
  // CHECK: 'Callback' is the address of host code that the kernel cannot call: that is 'hostOnly'
  Callback = hostOnly;
  EXPECT(REFUSED(Callback()));
}
