// RUN: %{build} -std=c++20 %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
#include "expect.h"
#include <memory>
#include <span>
#include <string>
#include <vector>

struct Tree {
  int Value;
  std::vector<Tree> Children;
};
Tree Root = {1, {{2, {{4, {}}}}, {3, {}}}};
int total(const Tree &T) {
  int Sum = T.Value;
  for (const Tree &Child : T.Children)
    Sum += total(Child);
  return Sum;
}
struct Node {
  int Value;
  Node *Next;
} Ring[3] = {{1, Ring + 1}, {2, Ring + 2}, {3, Ring}};
int walk(int Steps) {
  Node *At = Ring;
  while (Steps--)
    At = At->Next;
  return At->Value;
}
struct {
  int Data[4] = {1, 2, 3, 4}, *First = Data + 1, *Last = Data + 4;
} Range;
int sumRange() {
  int Sum = Range.Data[0];
  for (int *P = Range.First; P != Range.Last; ++P)
    Sum += *P;
  return Sum;
}
template <class Derived> struct Base {
  double run() {
    return evaluate(
        [this] __device__ { return static_cast<Derived *>(this)->Own; });
  }
};
struct Mine : Base<Mine> {
  int Padding[9], Own = 6;
};
__global__ void arguments(double *Out, std::span<const float> View,
                          std::vector<std::string> Words) {
  *Out = View.back() + Words[1][0] + Words[0].size();
}
void fill([[ferry::writeback]] std::vector<int> &Values) {
  evaluate([&] __device__ { return Values[Values.size() - 1] = 5; });
}

int main(int One, char **) {
  SAME(total(Root));
  SAME(walk(6 + One));
  SAME(sumRange());
  EXPECT(Mine().run() == 6);
  std::vector<float> Floats = {1, 2};
  double *Out = onDevice<double>();
  arguments<<<1, 1>>>(Out, Floats, {std::string(40, 'x'), "A"});
  EXPECT(result(Out) == 107);
  for (size_t Size : {3, 300000}) {
    std::vector<int> Values(Size, 1);
    fill(Values);
    EXPECT(Values.front() == 1 && Values.back() == 5);
  }
  auto Owned = std::make_unique<int>(4);
  auto Inner = [&] __device__ { return *Owned + One; };
  EXPECT(evaluate([&] __device__ { return Inner() * One; }) == 5);

  Mine *Managed = nullptr;
  OK(cudaMallocManaged(&Managed, sizeof *Managed));
  Managed->Own = 8;
  EXPECT(Managed->run() == 8);
  // CHECK: may write host data through 'Alias'
  int Kept = 0, &Alias = One ? Kept : One;
  EXPECT(isRefused([&] __device__ { return Alias = 1; }));
}
