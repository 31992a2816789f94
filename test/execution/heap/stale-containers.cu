// A stale pointer makes a table of pointers look like a vector. The table's own
// pointers must still be relocated, each by its own target.
// RUN: %{build} %{heap} %s -o %t && %{run} %t
#include "Inputs/same.h"
#include <algorithm>
#include <vector>

using Row = std::vector<int>;

int main() {
  Row *Low = new Row[40], *High = new Row[40];
  if (High < Low)
    std::swap(Low, High);
  for (int I = 0; I < 40; ++I)
    Low[I] = {I}, High[I] = {100 + I};
  // The first three entries would be a vector's start, end and capacity.
  Row **Table = new Row *[48]{Low, Low + 20, High};
  Table[3] = reinterpret_cast<Row *>(Table);
  int Tables = 3, Rows = 20;
  AGREE(double Sum = 0;
        for (int T = 0; T < Tables; ++T) for (int R = 0; R < Rows; ++R) Sum +=
        Table[T][R].back();
        return Sum);
}
