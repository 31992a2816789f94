// Pointers to host functions and members, which need no heap.cfg.
// RUN: %{build} %s -o %t && %{run} %t
// RUN: %{build} %{heap} -DHEAP %s -o %t.heap && %{run} %t.heap
#include "Inputs/same.h"
#include <functional>
#include <vector>

double Offset = 1;
double square(double X) { return X * X + Offset; }
static double halve(double X) { return X / 2; }
template <int N> double times(double X) { return N * X; }

using Function = double (*)(double);
Function Chosen = halve;
[[ferry::writeback]] Function Slots[3];

__global__ void call(Function F, double *Out) { *Out = F(4); }

void functions() {
  double *Out = onDevice<double>();
  std::vector<Function> All = {square, halve, times<3>, sqrt,
                               [](double X) { return X + 0.5; }};
  for (Function F : All) {
    call<<<1, 1>>>(F, Out);
    EXPECT(result(Out) == F(4));
  }
  AGREE(double X = 4; for (Function F : All) X += F(4); return Chosen(X));
  Function Same = halve, Other = square;
  AGREE(return (Chosen == Same) + 2 * (Chosen == Other) + 4 * (Same == halve) +
               8 * (Other != halve) + Chosen(32));

  Slots[2] = square;
  forEach(1, [&](int) {
    Slots[0] = times<5>;
    Slots[1] = Other;
    Slots[2] = nullptr;
  });
  EXPECT(Slots[0] == times<5> && Slots[1] == square && !Slots[2]);
}

struct Padding {
  long Words[3] = {7, 8, 9};
  long last(int More) const { return Words[2] + More; }
};
struct Shape {
  int Sides = 4;
  long sides(int More) const { return Sides + More; }
  virtual long area(int Scale) const { return Scale; }
};
struct Square : Padding, Shape {
  long area(int Scale) const override { return Scale * Sides; }
};

void members() {
  Square Object;
  using Member = long (Square::*)(int) const;
  for (Member Each : {Member(&Square::last), Member(&Square::sides),
                      Member(&Shape::area), &Square::area})
    AGREE(return (Object.*Each)(3) + 100 * (Each == Member(&Square::last)));
  int Shape::*Field = &Shape::Sides;
  AGREE(return Object.*Field);
}

void wrappers() {
  struct {
    int Low, High;
  } Range = {2, 9};
  std::vector<std::function<double(double)>> All = {
      square, [Range](double X) { return X * Range.High - Range.Low; },
      std::negate<double>()};
#ifdef HEAP
  std::vector<double> Weights = {1, 2, 3};
  All.push_back([&](double X) { return X * Weights[1] + Range.Low; });
  All.push_back(
      [Weights, Inner = All[1]](double X) { return Inner(X) + Weights[2]; });
  All.push_back(std::bind(std::plus<double>(), std::placeholders::_1, 8));
  AGREE(double X = 0; for (auto Copy : All) X += Copy(2); return X);

  // A callback in C, of which each has its own kind of context.
  struct Callback {
    long (*Run)(void *);
    void *Context;
  };
  long Number = reinterpret_cast<long>(&Range), *Indirect = new long(5);
  Callback Two[] = {
      {[](void *P) { return *static_cast<long *>(P); }, &Number},
      {[](void *P) { return **static_cast<long **>(P); }, &Indirect}};
  AGREE(long Sum = 0; for (Callback &Each : Two) Sum += Each.Run(Each.Context);
        return Sum);
#endif
  AGREE(double X = 1; for (auto &F : All) X += F(X); return X);
}

int main() {
  functions();
  members();
  wrappers();
}
