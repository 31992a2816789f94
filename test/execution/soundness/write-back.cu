// Write-back brings what the kernel has changed, by any path, and nothing else.
// RUN: %{build} -std=c++20 -w %s -pthread -o %t
// RUN: %{run} %t 2>&1 | FileCheck %s
#include "expect.h"
#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <variant>
#include <vector>

template <class Body> __global__ void each(Body Work) { Work(threadIdx.x); }
template <class Body> bool runs(int Threads, Body Work) {
  each<<<1, Threads>>>(Work);
  bool Launched = cudaGetLastError() == cudaSuccess;
  OK(cudaDeviceSynchronize());
  return Launched;
}

// The second size is sent without staging.
[[ferry::writeback]] std::vector<int> Shared;
__global__ void addAround(int Last) {
  atomicAdd_system(&Shared[0], 300), atomicAdd(&Shared[Last], 1);
}
void threadsTakeTurns(int Size) {
  Shared.assign(Size, 0);
  std::atomic<bool> Stop{false};
  int Counted = 0;
  std::atomic_ref Between(Shared[1]);
  std::thread Counter([&] {
    for (; !Stop; ++Counted, std::this_thread::yield())
      ++Between;
  });
  auto Launch = [&] {
    for (int I = 0; I < 50; ++I)
      addAround<<<1, 1, 0, cudaStreamPerThread>>>(Size - 1);
  };
  std::thread A(Launch), B(Launch);
  A.join(), B.join(), Stop = true, Counter.join();
  EXPECT(Shared[0] == 30000 && Shared.back() == 100 && Shared[1] == Counted);
}

struct Grid {
  std::vector<short> Cells = {1, 2, 3};
  int Visits = 0;
};
[[ferry::writeback]] std::array<Grid, 2> Grids;
struct {
  int Plain = 1;
  [[ferry::writeback]] std::vector<std::vector<int>> Rows = {{1}, {2, 3}};
} Sheet;
struct Point {
  float X, Y;
};
[[ferry::writeback]] std::vector<Point> Points(3);

void marksHoldByAnyPath(Grid &Chosen, std::span<int> Row, int &Plain) {
  EXPECT(runs(
      3, [&](int I) { Chosen.Cells[I] *= 100, atomicAdd(&Chosen.Visits, 1); }));
  EXPECT(Grids[1].Cells[2] == 300 && Grids[1].Visits == 3);
  EXPECT(runs(2, [=](int I) { Row[I] += 10; }));
  EXPECT(Sheet.Rows[1][0] == 12 && Sheet.Rows[1][1] == 13);
  // CHECK: it may write host data through '{{.*}}Plain'
  // CHECK-NEXT: declare the parameter 'Plain' {{..}}ferry::writeback
  EXPECT(!runs(1, [&](int) { Plain = 2; }));

  float *Flat = &Points[0].X;
  EXPECT(runs(6, [&](int I) { Flat[I] = I < 6 ? I + 3 : Points[0].X; }));
  EXPECT(Points[0].X == 3 && Points[2].Y == 8);
}

struct Solver {
  [[ferry::writeback]] std::vector<int> Values = {1, 2};
  int Step = 5;
  void advance() {
    std::span View(Values);
    EXPECT(runs(2, [this, View](int I) { View[I] += Step; }));
    EXPECT(Values[0] == 6 && Values[1] == 7);
  }
};

/// Looking for the mark of one variable reads others, which may be changing.
[[ferry::writeback]] std::vector<std::vector<int>> Busy, Quiet = {{0}};
void othersMayChangeMeanwhile() {
  std::atomic<bool> Stop{false};
  std::thread Resizer([&] {
    for (size_t I = 0; !Stop; ++I)
      Busy = std::vector(I % 7 * 2000, std::vector<int>(1));
  });
  for (int I = 0; I < 100; ++I)
    EXPECT(runs(1, [Row = std::span(Quiet[0])](int) { ++Row[0]; }));
  Stop = true, Resizer.join();
  EXPECT(Quiet[0][0] == 100);
}

std::vector<int> Bound = {1, 2};
[[ferry::writeback]] std::vector<int> &Reference = Bound;
void marksOnReferences() {
  EXPECT(runs(2, [](int I) { Reference[I] *= 3; }));
  EXPECT(Bound[0] == 3 && Bound[1] == 6);
}

__global__ void unmarked(std::span<int> Values) { Values[threadIdx.x] = 1; }
__global__ void markedView([[ferry::writeback]] std::span<int> Values) {
  Values[threadIdx.x] += 2;
}
int Total;
[[ferry::writeback]] __global__ void markedKernel(std::span<int> Values) {
  atomicAdd(&Total, Values[threadIdx.x] *= 10);
}
void marksOnViewsAndKernels() {
  std::vector<int> Values = {1, 2};
  // CHECK: it may write host data through 'Values'
  // CHECK-NEXT: declare the parameter 'Values' {{..}}ferry::writeback
  unmarked<<<1, 2>>>(Values);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  markedView<<<1, 2>>>(Values);
  markedKernel<<<1, 2>>>(Values);
  EXPECT(Values[0] == 30 && Values[1] == 40 && Total == 70);
}

std::string Text = "some words that do not fit in a short string";
[[ferry::writeback]] std::optional<std::string_view> Word;
[[ferry::writeback]] std::variant<const char *, char, long> Found;
[[ferry::writeback]] std::vector<const char *> Starts(2);
union Token {
  const char *Start;
  short Code;
};
[[ferry::writeback]] std::vector<Token> Tokens;
[[ferry::writeback]] uintptr_t Bits;
[[ferry::writeback]] const char *Message;
[[ferry::writeback]] std::optional<std::vector<int>> Owned;

void noDeviceAddressComesBack() {
  EXPECT(runs(1, [](int) {
    Word = std::string_view(Text).substr(5, 5);
    Found = &Text[3];
    Starts[1] = Text.data() + Text.size();
  }));
  EXPECT(Word->data() == &Text[5] && Word->size() == 5);
  EXPECT(std::get<0>(Found) == &Text[3]);
  EXPECT(!Starts[0] && Starts[1] == Text.data() + Text.size());

  // The new value is the low byte of the pointer that was there.
  char *Low = onDevice<char>();
  EXPECT(runs(1, [=](int) {
    const char *Old = *std::get_if<0>(&Found);
    Found = *Low = char(uintptr_t(Old) + (*Old != Text[3]));
  }));
  EXPECT(std::get<char>(Found) == result(Low));

  // A short number leaves most of a relocated pointer in place.
  Tokens = {{&Text[0]}, {&Text[1]}};
  EXPECT(runs(2, [](int I) { Tokens[I].Code = *Tokens[I].Start + !Text[0]; }));
  EXPECT(Tokens[0].Code == 's' && Tokens[1].Code == 'o');
  EXPECT(runs(1, [](int I) {
    Word = std::string_view(Text).substr(1);
    if (!I)
      Word.reset();
  }));
  EXPECT(!Word);

  // CHECK: it left the address of a copy in 'Bits'
  EXPECT(!runs(1, [](int) { Bits = uintptr_t(&Text[1]); }) && !Bits);
  // CHECK: it left the address of a device's constant {{.*}} in 'Message'
  EXPECT(!runs(1, [](int) { Message = "overflow"; }) && !Message);
  // CHECK: it resized or replaced the container 'Owned
  EXPECT(!runs(1, [](int) { Owned.emplace(); }) && !Owned);
}

int main() {
  threadsTakeTurns(8);
  threadsTakeTurns(20000);
  marksHoldByAnyPath(Grids[1], Sheet.Rows[1], Sheet.Plain);
  Solver().advance();
  othersMayChangeMeanwhile();
  marksOnReferences();
  marksOnViewsAndKernels();
  noDeviceAddressComesBack();
}
