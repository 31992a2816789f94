// Large data crosses the bus only when the other side has changed it.
// RUN: %{build} %{heap} -std=c++20 %s -o %t
// RUN: %{run} %t && %{run} FERRY_RESIDENT=0 %t
#include "Inputs/resident.h"
#include <memory>
#include <span>

constexpr size_t Count = 2 * MiB + 100, Bytes = Count * sizeof(int);

void steps() {
  [[ferry::writeback]] std::vector<int> Now(Count, 1), Next(Count, 1);
  const uint64_t Start = ferry::stats().bytes_to_device;
  MOVES_AT_MOST(
      2 * Bytes + 16 * KiB, 0, for (int Step = 0; Step < 20; ++Step) {
        launch(Count, [&](size_t I) { Next[I] = Now[I] + Step; });
        Now.swap(Next);
      });
  EXPECT(ferry::stats().bytes_to_device - Start >= 2 * Bytes);
  MOVES_AT_MOST(0, 64 * KiB, EXPECT(Now[Stride] == 191));
  MOVES_AT_MOST(0, Bytes + 4 * KiB, EXPECT(holds(Now.data(), Count, 191)));
  MOVES_AT_MOST(0, 0, EXPECT(holds(Now.data(), Count, 191)));

  // A change of a few elements sends only the pages around them.
  for (size_t I = 0; I < 8; ++I)
    Now[I * 256 * Stride] = 0;
  MOVES_AT_MOST(8 * 64 * KiB, 0, add(Now.data(), Count, 1));
  EXPECT(Now[0] == 1 && Now[Stride] == 192);
}

void scratch() {
  std::vector<int> Total(Count, 1);
  add(Total.data(), Count, 0);
  auto Step = [Sum = Total.data()](int *Own, bool IsZero) {
    if (!IsZero)
      launch(Count, [=](size_t I) { Own[I] = 0; });
    add(Own, Count, 2);
    launch(Count, [=](size_t I) { Sum[I] += Own[I]; });
    std::free(Own);
  };
  // The first block may hold what an earlier one has left there.
  MOVES_AT_MOST(Bytes + 4 * KiB, 0,
                for (int I = 0; I < 10; ++I)
                    Step(static_cast<int *>(std::malloc(Bytes)), false));
  MOVES_AT_MOST(0, 0,
                for (int I = 0; I < 10; ++I)
                    Step(static_cast<int *>(std::calloc(Count, 4)), true));
  EXPECT(holds(Total.data(), Count, 41));

  // The host sees zeros in a block whose device copy has other values.
  for (int I = 0; I < 3; ++I) {
    auto *Zeros = static_cast<int *>(std::calloc(Count, sizeof(int)));
    EXPECT(I < 2 || holds(Zeros, Count, 0, 0));
    add(Zeros, Count, 5);
    EXPECT(I < 2 || holds(Zeros, Count, 5, 0));
    std::free(Zeros);
  }
}

[[ferry::writeback]] int First[Count], Second[Count];
/// No file is sure to provide its definition, so it has no padding.
[[ferry::writeback]] inline int Shared[Count];
struct {
  char Name[100];
  [[ferry::writeback]] int Values[Count];
  long Last;
} Mixed;

void globals() {
  for (int *Each : {First, Second, Shared, Mixed.Values})
    std::fill_n(Each, Count, 1);
  auto ByName = [] { launch(Count, [](size_t I) { First[I] += Second[I]; }); };
  ByName();
  MOVES_AT_MOST(0, 0, ByName(), add(First, Count, 1), add(Second, Count, 1));
  EXPECT(holds(First, Count, 4) && holds(Second, Count, 2));

  auto WithEdges = [] {
    launch(Count, [](size_t I) { ++Shared[I], ++Mixed.Values[I]; });
    ++Mixed.Last;
  };
  WithEdges();
  MOVES_AT_MOST(16 * KiB, 32 * KiB, WithEdges());
  EXPECT(holds(Shared, Count, 3) && holds(Mixed.Values, Count, 3));
  EXPECT(Mixed.Last == 2);
}

[[ferry::writeback]] __global__ void bump(std::span<int> Part, int *Same) {
  Part[0] += 1;
  Part[1] = *Same;
}

void parts() {
  std::vector<int> All(Count, 1);
  add(All.data(), Count, 1);
  // A small view and a pointer lead to the copy that the device has.
  MOVES_AT_MOST(0, 0, bump<<<1, 1>>>({&All[Stride], 2}, &All[Stride]));
  EXPECT(All[Stride] == 3 && All[Stride + 1] == 3);

  // A pointer that the kernel stores comes back as the host's.
  auto Found = std::make_unique<int *>();
  launch(1, [Data = All.data(), Out = Found.get()](size_t I) {
    *Out = &Data[I + Data[I]];
  });
  EXPECT(*Found == &All[2]);
}

void resizing() {
  auto *Data = static_cast<int *>(std::malloc(Bytes));
  std::fill_n(Data, Count, 1);
  add(Data, Count, 1);
  Data = static_cast<int *>(std::realloc(Data, 3 * Bytes));
  EXPECT(holds(Data, Count, 2));
  add(Data, Count, 1);
  Data = static_cast<int *>(std::realloc(Data, Bytes / 2));
  add(Data, Count / 2, 1);
  MOVES_AT_MOST(0, 0, add(Data, Count / 2, 1));
  EXPECT(holds(Data, Count / 2, 5));
  std::free(Data);
}

/// The guards go off while the host rewrites everything, and come back later.
void rewriting() {
  std::vector<int> Data(64 * KiB);
  for (int Step = 0; Step < 30; ++Step) {
    std::fill(Data.begin(), Data.end(), Step);
    add(Data.data(), Data.size(), 1);
    EXPECT(holds(Data.data(), Data.size(), Step + 1, Step));
  }
  for (int Step = 0; Step < 70; ++Step)
    add(Data.data(), Data.size(), 1);
  MOVES_AT_MOST(0, 0, add(Data.data(), Data.size(), 1));
  EXPECT(holds(Data.data(), Data.size(), 101, 29));
}

int main() {
  steps();
  scratch();
  globals();
  parts();
  resizing();
  rewriting();
}
