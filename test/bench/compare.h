// Times a piece of work beside its baseline.
#pragma once
#include "expect.h"
#include <algorithm>
#include <chrono>
#include <vector>

/// Runs the two in turns, and prints the median seconds of each times \p Unit.
template <class A, class B>
void compare(const char *Name, int Rounds, double Unit, A Ours, B Baseline) {
  std::vector<double> Times[2];
  auto Time = [](auto Work) {
    auto Start = std::chrono::steady_clock::now();
    [[maybe_unused]] auto Kept = Work();
    OK(cudaGetLastError());
    OK(cudaDeviceSynchronize());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         Start)
        .count();
  };
  for (int Round = 0; Round < Rounds; ++Round) {
    Times[0].push_back(Time(Ours));
    Times[1].push_back(Time(Baseline));
  }
  for (std::vector<double> &Each : Times)
    std::sort(Each.begin(), Each.end());
  std::printf("%s\t%f\t%f\n", Name, Times[0][Rounds / 2] * Unit,
              Times[1][Rounds / 2] * Unit);
}
