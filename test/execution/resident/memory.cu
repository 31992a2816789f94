// Data goes home when device memory is short.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} FERRY_RESIDENT_LIMIT=10 %t limit
// RUN: %{run} FERRY_RESIDENT_LIMIT=lots %t many 2>&1 | %{check} %s --check-prefix=BAD
// Filling a GPU would make the tests fail that run beside this one.
// RUN: %if sim %{ %{run} %t full 2>&1 | %{check} %s %}
// BAD: FERRY_RESIDENT_LIMIT is 'lots', but must be a number of MiB
#include "Inputs/resident.h"
#include <string>

void limit() {
  constexpr size_t Count = MiB, Bytes = Count * sizeof(int);
  std::vector<std::vector<int>> All(3, std::vector<int>(Count, 1));
  auto Use = [&](int Which) { add(All[Which].data(), Count, 1); };
  Use(0), Use(1), Use(0);
  // Two fit, and the one that was used longest ago makes room.
  MOVES_AT_MOST(Bytes, Bytes, Use(2));
  MOVES_AT_MOST(0, 0, Use(0), Use(2));
  MOVES_AT_MOST(0, 0, EXPECT(holds(All[1].data(), Count, 2)));
  Use(1);
  EXPECT(holds(All[0].data(), Count, 4) && holds(All[1].data(), Count, 3));

  // What is larger than the limit is copied at each launch.
  std::vector<int> Large(4 * Count, 1);
  for (int I = 0; I < 2; ++I)
    add(Large.data(), Large.size(), 1);
  MOVES_AT_MOST(0, 0, EXPECT(holds(Large.data(), Large.size(), 3)));
}

void many() {
  constexpr size_t Count = 16 * KiB;
  std::vector<std::vector<int>> All(2000, std::vector<int>(Count, 1));
  auto Sweep = [&] {
    for (std::vector<int> &Each : All)
      add(Each.data(), 1, 1);
  };
  Sweep();
  MOVES_AT_MOST(0, 0, Sweep());
  for (const std::vector<int> &Each : All)
    EXPECT(Each[0] == 3);
}

size_t freeBytes() {
  size_t Free = 0, Total = 0;
  OK(cudaMemGetInfo(&Free, &Total));
  return Free;
}

void full() {
  constexpr size_t Count = 64 * MiB, Bytes = Count * sizeof(int);
  auto *Data = static_cast<int *>(std::calloc(Count, sizeof(int)));
  add(Data, 1, 1);
  OK(cudaDeviceSynchronize());
  void *Most = nullptr;
  OK(cudaMalloc(&Most, freeBytes() + Bytes / 2));
  OK(cudaGetLastError());
  MOVES_AT_MOST(0, 0, EXPECT(Data[0] == 1));

  // CHECK: failed: it needs {{[0-9]+}} bytes of device memory
  strided<<<1, 1>>>(1, [=](size_t I) { ++Data[I]; });
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
  OK(cudaFree(Most));
  add(Data, 1, 1);
  EXPECT(Data[0] == 2);
  // CHECK: done
  std::fputs("done\n", stderr);
}

int main(int, char **Words) {
  const std::string Test = Words[1];
  (Test == "limit" ? limit : Test == "many" ? many : full)();
}
