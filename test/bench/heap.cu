// What heap.cfg costs on a GPU. heap.py builds and runs this.
// Each line has a name, Ferry's time, and that of the baseline, with tabs between.
#include "compare.h"
#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <vector>

template <class In> __global__ void read(In A, In B, In C, float *Out) {
  Out[threadIdx.x] = A[threadIdx.x] + B[threadIdx.x] * C[threadIdx.x];
}
template <class In, class InOut>
[[ferry::writeback]] __global__ void update(InOut A, In B, In C) {
  A[threadIdx.x] += B[threadIdx.x] * C[threadIdx.x];
}

void smallArrays() {
  constexpr int Size = 256, Launches = 1000;
  std::vector<float> A(Size, 1), B(Size, 2), C(Size, 3);
  using Span = std::span<const float>;
  float *Out = onDevice<float>(Size);
  auto Repeat = [](auto Launch) {
    return [=] {
      for (int I = 0; I < Launches; ++I)
        Launch();
      return 0;
    };
  };
  compare("a launch that reads three small arrays, µs", 15, 1e6 / Launches,
          Repeat([&] { read<<<1, Size>>>(A.data(), B.data(), C.data(), Out); }),
          Repeat([&] { read<Span><<<1, Size>>>(A, B, C, Out); }));
  EXPECT(result(Out) == 7);
  compare(
      "one that also writes one of them, µs", 15, 1e6 / Launches,
      Repeat([&] { update<<<1, Size>>>(A.data(), B.data(), C.data()); }),
      Repeat([&] { update<Span, std::span<float>><<<1, Size>>>(A, B, C); }));
  EXPECT(A[0] == 1 + 6 * 2 * 15 * Launches);
}

__global__ void lookUp(const std::map<int, double> *Map, int Key, double *Out) {
  *Out = Map->find(Key)->second;
}

void carryMap(int Count, bool Shuffled) {
  std::vector<int> Keys(Count);
  std::iota(Keys.begin(), Keys.end(), 0);
  if (Shuffled)
    std::shuffle(Keys.begin(), Keys.end(), std::mt19937());
  auto Map = std::make_unique<std::map<int, double>>();
  for (int Key : Keys)
    Map->emplace(Key, Key);
  double *Out = onDevice<double>();
  std::string Name = "a `map` of " + std::to_string(Count) +
                     (Shuffled ? " shuffled" : " sorted") + " keys, ns a node";
  compare(
      Name.c_str(), 7, 1e9 / Count,
      [&] { return lookUp<<<1, 1>>>(Map.get(), Count / 3, Out), 0; },
      [&] { return *Map; });
  EXPECT(result(Out) == Count / 3);
}

struct Shape {
  virtual ~Shape() = default;
  virtual float area(float Scale) const = 0;
};
struct Circle : Shape {
  float Radius = 1;
  float area(float Scale) const override {
    return 3.14f * Radius * Radius * Scale;
  }
};
struct Square : Shape {
  float Side = 2;
  float area(float Scale) const override { return Side * Side + Scale; }
};
struct Triangle : Shape {
  float Base = 3, Height = 4;
  float area(float Scale) const override { return Base * Height * Scale / 2; }
};

struct Tagged {
  int Kind;
  float A, B;
  float area(float Scale) const {
    switch (Kind) {
    case 0:
      return 3.14f * A * A * Scale;
    case 1:
      return A * A + Scale;
    default:
      return A * B * Scale / 2;
    }
  }
};

/// Threads of a warp meet one class at a time, unless they have a \p Stride.
template <class T>
__global__ void sumAreas(const T *const *All, int Count, int Stride,
                         float *Out) {
  const int Thread = blockIdx.x * blockDim.x + threadIdx.x;
  float Sum = 0;
  for (int I = 0; I < 16 * Count; ++I)
    Sum += All[(I + Thread * Stride) & (Count - 1)]->area(Thread & 7);
  Out[Thread] = Sum;
}

void virtualCalls() {
  constexpr int Count = 256, Blocks = 4096, Threads = 256;
  std::vector<Shape *> Shapes;
  std::vector<Tagged *> Tags;
  std::mt19937 Random;
  for (int I = 0; I < Count; ++I) {
    int Kind = Random() % 3;
    Shapes.push_back(Kind == 0   ? static_cast<Shape *>(new Circle)
                     : Kind == 1 ? static_cast<Shape *>(new Square)
                                 : new Triangle);
    Tags.push_back(new Tagged{Kind, Kind + 1.0f, 4});
  }
  float *Ours = onDevice<float>(Blocks * Threads),
        *Theirs = onDevice<float>(Blocks * Threads);
  for (int Stride : {0, 1}) {
    compare(
        Stride ? "the same, where a warp's threads meet all three, ms"
               : "a kernel of virtual calls over three classes, ms",
        7, 1e3,
        [&] {
          return sumAreas<<<Blocks, Threads>>>(Shapes.data(), Count, Stride,
                                               Ours),
                 0;
        },
        [&] {
          return sumAreas<<<Blocks, Threads>>>(Tags.data(), Count, Stride,
                                               Theirs),
                 0;
        });
    EXPECT(near(result(Ours + 5), result(Theirs + 5)));
  }
}

int main() {
  smallArrays();
  virtualCalls();
  for (int Count : {100'000, 1'000'000, 10'000'000})
    carryMap(Count, /*Shuffled=*/false);
  carryMap(1'000'000, /*Shuffled=*/true);
}
