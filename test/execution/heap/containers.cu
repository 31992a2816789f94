// Kernels read and write the host's containers, of which Ferry knows nothing.
// RUN: %{build} %{heap} %s -o %t && %{run} %t
#include "Inputs/same.h"
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <valarray>
#include <vector>

std::map<std::string, std::vector<int>> Index;

void sequences() {
  std::list<std::string> Words = {"a", std::string(40, 'b'), "", "cd"};
  AGREE(double Sum = 0; for (auto &Word : Words) for (char C : Word) Sum += C;
        return Sum);
  AGREE(return Words.back()[1] + std::next(Words.begin())->size());
  std::forward_list<double> Few = {1, 2, 4};
  forEach(1, [&](int) {
    for (double &Each : Few)
      Each *= 3;
  });
  EXPECT(*std::next(Few.begin(), 2) == 12);

  // Its table and its blocks keep stale pointers.
  std::deque<std::vector<int>> Queue;
  for (int I = 0; I < 300; ++I)
    Queue.emplace_back(I % 7 + 1, I);
  for (int I = 0; I < 100; ++I)
    Queue.pop_front(), Queue.pop_back();
  AGREE(double Sum = 0; for (auto &Row : Queue) Sum += Row.back();
        return Sum + Queue[77][0]);
  forEach(100, [&](int I) { Queue[I][0] = -I; });
  EXPECT(Queue[99][0] == -99 && Queue[1][1] == 101);

  std::valarray<float> Values(2, 100);
  forEach(100, [&](int I) { Values[I] *= I; });
  AGREE(return Values.sum());
  EXPECT(Values[50] == 100);

  std::list<int> From = {1, 2, 3}, To = {9};
  [[ferry::writeback]] std::list<int> &Left = From, &Right = To;
  forEach(1, [&](int) { Right.splice(Right.begin(), Left, ++Left.begin()); });
  EXPECT(From == (std::list<int>{1, 3}) && To == (std::list<int>{2, 9}));
}

void maps() {
  for (int I = 0; I < 50; ++I)
    Index[std::string(I, 'k')] = {I, 2 * I};
  std::string Key(33, 'k');
  AGREE(return Index.at(Key)[1] + Index.count(Key));
  AGREE(double Sum = 0; for (auto At = Index.rbegin(); At != Index.rend(); ++At)
                            Sum = Sum / 2 + At->second[0];
        return Sum);

  std::map<int, std::map<int, long>> Sparse;
  for (int I = 0; I < 200; ++I)
    Sparse[I % 9][I] = I;
  forEach(9, [&](int Row) {
    for (auto &[Column, Value] : Sparse.find(Row)->second)
      Value = Value * Column + 1;
  });
  EXPECT(Sparse[3][12] == 145 && Sparse[1][199] == 199 * 199 + 1);

  std::unordered_map<std::string, int> Counts;
  for (int I = 0; I < 100; ++I)
    Counts[std::to_string(I) + Key.substr(0, I % 30)] = I;
  std::vector<std::string> Wanted = {"0", "29" + Key.substr(0, 29), "none"};
  AGREE(double Sum = 0; for (auto &Word : Wanted) {
    auto At = Counts.find(Word);
    Sum += At == Counts.end() ? 1000 : At->second;
  } return Sum);

  // The kernel copies a value out of the node, and follows its pointer.
  struct Slice {
    const float *First;
    int Count;
  };
  std::vector<float> Store = {1, 2, 3, 4};
  std::map<int, Slice> Slices = {{1, {&Store[1], 2}}, {2, {&Store[3], 1}}};
  AGREE(Slice Own = Slices.at(1); return Own.First[Own.Count - 1]);
  std::set<double> Sorted = {3, 1, 2};
  AGREE(return *Sorted.upper_bound(1.5) + *--Sorted.end());
}

struct Tree {
  int Value;
  std::unique_ptr<Tree> Left, Right;
  int sum() const {
    return Value + (Left ? Left->sum() : 0) + (Right ? Right->sum() : 0);
  }
};

std::unique_ptr<Tree> grow(int Depth) {
  if (!Depth)
    return nullptr;
  return std::unique_ptr<Tree>(
      new Tree{Depth, grow(Depth - 1), grow(Depth / 2)});
}

void owners() {
  std::unique_ptr<Tree> Root = grow(7);
  AGREE(return Root->sum());
  Tree *Left = Root->Left.get();
  forEach(1, [&](int) { Root->Left.swap(Root->Right); });
  EXPECT(Root->Right.get() == Left);

  auto Shared = std::make_shared<std::vector<int>>(64, 1);
  std::weak_ptr<std::vector<int>> Weak = Shared;
  forEach(64, [&](int I) {
    std::shared_ptr<std::vector<int>> Own = I % 2 ? Shared : Weak.lock();
    (*Own)[I] += I;
  });
  EXPECT(Shared.use_count() == 1 && (*Shared)[63] == 64);

  auto Array = std::make_unique<short[]>(33);
  forEach(33, [&](int I) { Array[I] = I; });
  EXPECT(Array[32] == 32);
}

int main() {
  sequences();
  maps();
  owners();
}
