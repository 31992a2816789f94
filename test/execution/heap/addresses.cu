// A copy has another address than its original. That must not change a result.
// RUN: %{build} %{heap} %s -o %t && %{run} %t 2>&1 | %{check} %s
#include "Inputs/same.h"
#include <algorithm>
#include <array>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

struct Item {
  int Value;
};

void keys() {
  std::vector<Item *> Items;
  for (int I = 0; I < 9; ++I)
    Items.push_back(new Item{I});
  std::rotate(Items.begin(), Items.begin() + 4, Items.end());
  std::reverse(Items.begin(), Items.end());
  std::map<Item *, int> Ordered;
  std::unordered_map<Item *, int> Hashed;
  for (Item *Each : Items)
    Ordered[Each] = Hashed[Each] = 10 * Each->Value;
  AGREE(int Sum = 0;
        for (Item *Each : Items) Sum += Ordered.at(Each) * Each->Value;
        return Sum);
  AGREE(return (Items[0] < Items[1]) + 2 * (Items[3] < Items[7]) +
               4 * Items[0]->Value * Items[1]->Value);
  // CHECK: up by its address in a table of the host's
  EXPECT(isRefused([&] { return Hashed.count(Items[0]) + Items[0]->Value; }));
}

struct Tag {
  void *User;
};
__global__ void store(Tag *To, void *User) { To->User = User; }
__global__ void compare(Tag *With, void *User, bool *Same) {
  *Same = With->User == User;
}

/// A pointer that the kernel never follows keeps the host's bits.
void opaque() {
  auto *User = new Item{1};
  Tag *Stored = onDevice<Tag>();
  bool *Same = onDevice<bool>();
  store<<<1, 1>>>(Stored, User);
  compare<<<1, 1>>>(Stored, User, Same);
  EXPECT(result(Stored).User == User && result(Same));
}

void integers() {
  struct Node {
    void *Edges[2];
    std::array<long *, 1> Numbers;
  };
  const auto Address = reinterpret_cast<long>(new Item[1000]);
  auto *Root = new Node{{}, {new long[2]{Address, 1}}};
  int Zero = 0;
  AGREE(return Root->Numbers[Zero][Zero] == Address);

  // The unused slot of Table leads to Count, where a Row would have a pointer.
  struct Row {
    int *First;
  };
  struct Counter {
    long Value;
  } *Count = new Counter{Address};
  auto **Table =
      new Row *[2]{new Row{new int(3)}, reinterpret_cast<Row *>(Count)};
  AGREE(return *Table[Zero]->First + 10 * (Count->Value == Address));
}

/// Each of these has bytes beside its data that look like pointers.
void neighbors() {
  struct Ring {
    Ring *Next;
    bool More;
  } OnStack[4000];
  for (int I = 0; I < 4000; ++I)
    OnStack[I] = {OnStack + (I + 1) % 4000, I < 3999};
  Ring *First = OnStack;
  int Zero = 0;
  AGREE(int Count = 0;
        for (Ring *At = First; At[Zero].More; At = At[Zero].Next)++ Count;
        return Count);

  std::list<std::function<int(int)>> Steps = {[](int X) { return X + 1; },
                                              [](int X) { return X * X; }};
  AGREE(int X = 2; for (auto &Step : Steps) X = Step(X); return X);

  struct Row {
    double Key;
    int *Id;
  } *Rows = new Row[40];
  for (int I = 0; I < 40; ++I)
    Rows[I] = {double(I * 7 % 40), new int(I * 7 % 40)};
  forEach(1, [=](int) {
    std::sort(Rows, Rows + 40, [](Row A, Row B) { return A.Key < B.Key; });
  });
  for (int I = 0; I < 40; ++I)
    EXPECT(*Rows[I].Id == I);
}

struct Link {
  std::shared_ptr<Link> Next;
};
__global__ void advance(std::shared_ptr<Link> At) { At = At->Next; }
__device__ int OnlyOnDevice[4];
__global__ void set(int *To) { *To = 5; }

void refusals() {
  auto Head = std::make_shared<Link>();
  Head->Next = std::make_shared<Link>();
  // CHECK: it may assign to or reset 'At'
  advance<<<1, 1>>>(Head);
  EXPECT(cudaGetLastError() && Head.use_count() == 1);

  // CHECK: 'To' is the host's address of a __device__ or __constant__ variable
  set<<<1, 1>>>(OnlyOnDevice);
  EXPECT(cudaGetLastError());

  auto *Slot = new void *();
  // CHECK: it left the address of a kernel's own memory in 'Untyped[0]'
  EXPECT(isRefused([Untyped = static_cast<void *>(Slot)] {
    return *static_cast<void **>(Untyped) = new int, 0;
  }));
  EXPECT(!*Slot);

  auto *Empty = new std::function<int()>;
  // CHECK: it left the address of a function or a class that only it uses
  each<<<1, 1>>>([Empty](int) { *Empty = [] { return 1; }; });
  EXPECT(cudaGetLastError() && !*Empty);
}

int main() {
  keys();
  opaque();
  integers();
  neighbors();
  refusals();
  // CHECK: done
  std::fputs("done\n", stderr);
}
