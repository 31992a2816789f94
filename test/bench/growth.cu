// The costs at run time that growth.py reports. Usage: growth WORK SIZE
// It prints one number: milliseconds, or MiB for the works that hold memory.
#include "expect.h"
#include <algorithm>
#include <chrono>
#include <ferry/ferry.h>
#include <fstream>
#include <latch>
#include <malloc.h>
#include <string>
#include <string_view>
#include <thread>
#include <unistd.h>
#include <vector>

/// The median time of `Work`, which each time follows `Prepare`.
template <class A, class B> double milliseconds(A Prepare, B Work) {
  std::vector<double> Times;
  for (int Round = 0; Round < 5; ++Round) {
    Prepare();
    auto Start = std::chrono::steady_clock::now();
    Work();
    std::chrono::duration<double, std::milli> Time =
        std::chrono::steady_clock::now() - Start;
    Times.push_back(Time.count());
  }
  std::sort(Times.begin(), Times.end());
  return Times[Times.size() / 2];
}

struct Token {
  std::string_view Word;
  const char *Separator;
};
std::string Text;
std::vector<Token> Tokens;
int At = 0;

double viewsAndPointers(int Count) {
  Text.assign(Count * 8, 'x');
  for (int I = 0; I < Count; ++I)
    Tokens.push_back({{&Text[I * 8], 7}, &Text[I * 8 + 7]});
  return milliseconds(
      [] {},
      [] { SAME(Tokens[At].Word[At] + *Tokens[At].Separator + Text[At]); });
}

[[ferry::writeback]] std::vector<int> Cells;
std::vector<int *> Rows;
__global__ void increment(int I) { Rows[I][I] = Cells[I] + 1; }

double rowPointers(int Count) {
  Cells.resize(Count * 16);
  for (int I = 0; I < Count; ++I)
    Rows.push_back(&Cells[I * 16]);
  return milliseconds([] { Cells[0] = 1; },
                      [] {
                        increment<<<1, 1>>>(0);
                        EXPECT(cudaGetLastError() == cudaSuccess &&
                               Cells[0] == 2);
                      });
}

// growth.py writes this header, with the manual variables, sum() and touchAll().
#include "manual.h"

double touches() {
  return milliseconds([] { SAME(sum()); }, touchAll);
}

using Nested = std::vector<std::vector<int>>;
template <class Body> __global__ void run(int *Out, Body Compute) {
  *Out = Compute();
}

/// Launches one kernel that may read any of `MiB` of rows, which are then freed.
void launchWithRows(int MiB, int *Out, std::latch &Ready) {
  Nested Data(MiB * 256 + 1, std::vector<int>(1024, 7));
  size_t Row = Data.size() - 1;
  Ready.arrive_and_wait();
  run<<<1, 1, 0, cudaStreamPerThread>>>(Out,
                                        [&] { return Data[Row][Row % 1024]; });
  EXPECT(result(Out) == 7);
}

double residentMiB() {
  // What the program has freed must not count as Ferry's.
  malloc_trim(0);
  size_t Size = 0, Pages = 0;
  EXPECT(std::ifstream("/proc/self/statm") >> Size >> Pages);
  return double(Pages) * sysconf(_SC_PAGESIZE) / (1 << 20);
}

/// The growth of resident memory, measured while the launching threads still live.
double heldMiB(int Threads, int MiB) {
  int *Out = onDevice<int>(Threads + 1);
  std::latch Alone(1), Ready(Threads), Launched(Threads), Measured(1);
  launchWithRows(0, Out + Threads, Alone);
  double Before = residentMiB();
  std::vector<std::jthread> Workers;
  for (int I = 0; I < Threads; ++I)
    Workers.emplace_back([&, I] {
      launchWithRows(MiB, Out + I, Ready);
      Launched.count_down();
      Measured.wait();
    });
  Launched.wait();
  double After = residentMiB();
  Measured.count_down();
  return After - Before;
}

int main(int Count, char **Arguments) {
  EXPECT(Count == 3);
  std::string Work = Arguments[1];
  int Size = std::atoi(Arguments[2]);
  if (Work == "views")
    std::printf("%f\n", viewsAndPointers(Size));
  else if (Work == "rows")
    std::printf("%f\n", rowPointers(Size));
  else if (Work == "touch")
    std::printf("%f\n", touches());
  else if (Work == "held")
    std::printf("%f\n", heldMiB(1, Size));
  else if (Work == "held-by-eight")
    std::printf("%f\n", heldMiB(8, Size));
  else
    EXPECT(!"a known work");
}
