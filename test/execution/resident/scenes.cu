// Data with pointers inside stays on the device, and each change is seen.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t && %{run} FERRY_RESIDENT=0 %t
#include "Inputs/resident.h"
#include <functional>
#include <map>
#include <memory>
#include <variant>

struct Shape {
  virtual ~Shape() = default;
  virtual long area() const = 0;
};
struct Square : Shape {
  long Side = 2;
  long area() const override { return Side * Side; }
};
struct Strip : Shape {
  std::vector<long> Widths = {1, 2};
  long area() const override { return Widths[0] + Widths.back(); }
};

template <class Body> __global__ void into(long *Out, Body Compute) {
  *Out = Compute();
}

/// Each launch writes to another place in device memory.
template <class Body> void agree(Body Compute) {
  static long *const Results = onDevice<long>(64);
  static int Next = 0;
  long *Out = Results + Next++ % 64;
  into<<<1, 1>>>(Out, Compute);
  EXPECT(result(Out) == Compute());
}

/// Launches the kernel after each of \p Changes, and then again.
template <class Body, class... Change>
void agreeAfterEach(Body Compute, Change... Changes) {
  const std::vector<std::function<size_t()>> All = {[] { return SIZE_MAX; },
                                                    Changes...};
  for (const auto &Each : All)
    for (size_t Most : {Each(), size_t(0), size_t(0)})
      MOVES_AT_MOST(Most, 0, agree(Compute));
}
constexpr size_t Little = 64, All = SIZE_MAX;

void scene() {
  std::vector<std::shared_ptr<Shape>> Shapes;
  for (int I = 0; I < 5000; ++I)
    if (I % 2)
      Shapes.push_back(std::make_shared<Strip>());
    else
      Shapes.push_back(std::make_shared<Square>());
  auto Last = [&] { return static_cast<Strip *>(Shapes.back().get()); };
  long Scale = 1;
  agreeAfterEach(
      [&] {
        return Scale * (Shapes[0]->area() + 100 * Shapes[4000]->area() +
                        10000 * Shapes.back()->area());
      },
      [&] { return Scale = 2, Little; },
      [&] { return static_cast<Square &>(*Shapes[4000]).Side = 3, Little; },
      [&] { return Last()->Widths[1] = 7, Little; },
      [&] { return Last()->Widths.push_back(9), All; },
      [&] { return Last()->Widths.pop_back(), All; },
      [&] { return Shapes[4000].swap(Shapes[4001]), All; },
      [&] { return Shapes[0] = std::make_shared<Strip>(), All; },
      [&] { return Shapes.pop_back(), All; });
}

void tree() {
  std::map<int, long> Prices;
  for (int I = 0; I < 4000; ++I)
    Prices[2 * I] = I;
  agreeAfterEach([&] { return Prices.lower_bound(3001)->second; },
                 [&] { return Prices[3002] = -1, Little; },
                 [&] { return Prices[3001] = 5, All; },
                 [&] { return Prices.erase(3001), All; });
}

void selectors() {
  long Target = 5;
  std::vector<std::variant<long, long *>> Values(10000, 1L);
  agreeAfterEach(
      [&] {
        const auto &One = Values[7000];
        return One.index() ? *std::get<1>(One) : std::get<0>(One);
      },
      [&] { return Values[7000] = &Target, All; },
      [&] { return Target = 6, All; }, [&] { return Values[7000] = 3L, All; });
}

/// The pointers stay the same, but not the blocks that they lead to.
void sameAddresses() {
  constexpr int Rows = 2000;
  auto **Table = new long *[Rows];
  for (int I = 0; I < Rows; ++I)
    Table[I] = static_cast<long *>(std::calloc(4, sizeof(long)));
  int Last = Rows - 1, Column = 3;
  agreeAfterEach([&] { return Table[Last][Column]; },
                 [&] {
                   long *&Row = Table[Last];
                   Row =
                       static_cast<long *>(std::realloc(Row, 5 * sizeof *Row));
                   Row[Column = 4] = 9;
                   return All;
                 });
}

void writtenRows(size_t Rows, size_t Columns, size_t MostFetched) {
  [[ferry::writeback]] std::vector<std::vector<int>> Table(
      Rows, std::vector<int>(Columns, 1));
  auto Total = std::make_unique<int>();
  auto Step = [&, Sum = Total.get()] {
    *Sum = 0;
    launch(1, [&Table, Sum](size_t I) { *Sum += ++Table.back()[I]; });
  };
  for (int I = 0; I < 5; ++I) {
    MOVES_AT_MOST(I ? Little : All, MostFetched, Step());
    EXPECT(*Total == I + 2);
  }
  EXPECT(Table.back()[0] == 6 && Table[0][0] == 1);
}

int main() {
  scene();
  tree();
  selectors();
  sameAddresses();
  writtenRows(20, 64 * KiB, Little);
  // Small rows come back after each launch, but are not sent again.
  writtenRows(2000, 20, All);
}
