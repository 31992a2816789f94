// RUN: %{build} %s -o %t
// RUN: %{run} %t
// A kernel builds containers of its own, and gets the same results as the host.
#include "expect.h"
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <queue>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <valarray>

#define EXACT(...) EXPECT(DEVICE(__VA_ARGS__) == (__VA_ARGS__))

/// The result depends on each element and on their order, in both directions.
template <class Container> unsigned digest(const Container &Elements) {
  unsigned Sum = Elements.size();
  for (auto Element : Elements)
    Sum = Sum * 31 + Element;
  for (auto I = Elements.rbegin(); I != Elements.rend(); ++I)
    Sum = Sum * 31 + *I;
  return Sum;
}

template <class Set> unsigned sets(int Seed) {
  std::minstd_rand Random(Seed);
  Set Keys;
  unsigned Sum = 0;
  for (int Step = 0; Step < 300; ++Step) {
    Keys.insert(Random() % 64);
    if (auto I = Keys.lower_bound(Random() % 100); I != Keys.end())
      Keys.erase(I);
    Sum += digest(Keys);
  }
  Set Copy = Keys;
  while (!Keys.empty())
    Keys.erase(Keys.begin());
  return Sum + digest(Copy) + digest(Keys);
}

unsigned maps(int Seed) {
  std::minstd_rand Random(Seed);
  std::map<std::string, int> Counts;
  std::multimap<int, std::string> ByCount;
  for (int Step = 0; Step < 100; ++Step)
    ++Counts[std::to_string(Random() % 30)];
  Counts.erase(--Counts.end());
  for (auto &[Name, Count] : Counts)
    ByCount.emplace(Count, Name);
  ByCount.erase(3);
  unsigned Sum = 0;
  for (auto &[Count, Name] : ByCount)
    Sum = Sum * 31 + digest(Name) * Counts.at(Name);
  return Sum;
}

unsigned lists(int Seed) {
  std::minstd_rand Random(Seed);
  std::list<int> A, B, Empty;
  for (int Step = 0; Step < 40; ++Step) {
    A.push_back(Random() % 50);
    B.push_front(Random() % 50);
  }
  B.splice(++B.begin(), A, std::next(A.begin(), 5), std::prev(A.end(), 9));
  A.reverse();
  unsigned Sum = digest(A) - digest(B);
  A.sort();
  B.sort();
  A.merge(B);
  A.unique();
  A.swap(Empty);
  return Sum + digest(A) + 3 * digest(Empty);
}

/// The order of the elements is not specified, so the result is a plain sum.
unsigned tables(int Seed) {
  std::minstd_rand Random(Seed);
  std::unordered_map<std::string, int> Counts;
  std::unordered_multiset<double> Halves(5);
  Halves.max_load_factor(0.5);
  for (int Step = 0; Step < 200; ++Step) {
    ++Counts["a key that is long " + std::to_string(Random() % 90)];
    Halves.insert(Random() % 40 / 2.0);
    Halves.erase(Random() % 200 / 2.0);
  }
  unsigned Sum = Counts.load_factor() <= 1 && Halves.load_factor() <= 0.5;
  Counts.reserve(500);
  for (auto &[Name, Count] : Counts)
    Sum += digest(Name) * Counts.at(Name) + Halves.count(Count);
  return Sum;
}

unsigned hashes(int Seed) {
  char Text[48];
  for (int I = 0; I < 48; ++I)
    Text[I] = Seed + 37 * I;
  size_t Sum =
      std::hash<float>()(Seed / 3.0f) + std::hash<double>()(Seed / 7.0);
  for (int Size = 0; Size < 40; ++Size)
    Sum = Sum * 31 +
          std::hash<std::string_view>()({Text + Size % 8, size_t(Size)});
  return Sum ^ Sum >> 32;
}

unsigned sequences(int Seed) {
  std::minstd_rand Random(Seed);
  std::deque<int> Deque;
  std::priority_queue<int> Heap;
  std::forward_list<int> Chain;
  for (int Step = 0; Step < 300; ++Step) {
    Deque.push_front(Random() % 1000);
    Heap.push(Random() % 1000);
  }
  Deque.erase(Deque.begin() + 100, Deque.begin() + 140);
  for (; Heap.size() > 280; Heap.pop())
    Chain.push_front(Heap.top() % 17);
  Chain.sort();
  Deque.insert(Deque.begin() + 200, Chain.begin(), Chain.end());
  return digest(Deque);
}

double valarrays(int N) {
  std::valarray<double> Values(30);
  for (int I = 0; I < 30; ++I)
    Values[I] = I * N;
  Values = Values.cshift(4) * Values + 1.0;
  Values[std::slice(N, 5, 3)] = 2;
  std::valarray<double> Block = Values[std::gslice(N, {2, 3}, {10, 2})];
  return Values.sum() + Block.sum() * Block[2];
}

unsigned strings(int N) {
  std::string Text = "the quick brown fox";
  Text = Text + " jumps over " + Text.substr(3 + N, 5) + '!';
  Text.replace(Text.find("brown"), 5, "red").insert(N, 3, '-');
  return digest(Text) + Text.rfind('o') + (Text.compare("t--") > 0);
}

int owners(int N) {
  auto Shared = std::make_shared<int>(N);
  std::weak_ptr<int> Weak = Shared;
  auto Array = std::make_unique<int[]>(N + 2);
  std::function<int(int)> Add = [Shared](int X) { return *Shared + X; };
  Shared.reset(new int(7));
  Array[N] = Add(*Shared) + *Weak.lock() + Weak.use_count();
  Add = nullptr;
  return 2 * Array[N] + Weak.expired();
}

int main(int One, char **) {
  for (int Seed = One; Seed <= 3; ++Seed) {
    EXACT(sets<std::set<int>>(Seed));
    EXACT(sets<std::multiset<int>>(Seed));
    EXACT(maps(Seed));
    EXACT(lists(Seed));
    EXACT(tables(Seed));
    EXACT(hashes(Seed));
    EXACT(sequences(Seed));
    EXACT(valarrays(Seed));
    EXACT(strings(Seed));
    EXACT(owners(Seed));
  }
}
