// After a fault or a reset, the host has the kernels' values, or is told.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t reset && %{run} FERRY_RESIDENT=0 %t reset
// RUN: %{run} %t refused && %{run} FERRY_RESIDENT=0 %t refused
// RUN: %{run} %t late 2>&1 | %{check} %s --check-prefix=LATE
// RUN: %{run} not --crash %t fault 2>&1 | %{check} %s --check-prefix=FAULT
// A GPU does not let the process go on after a trap.
// RUN: %if sim %{ %{run} not --crash %t after 2>&1 | %{check} %s --check-prefix=AFTER %}
// RUN: %{run} not --crash %t hidden-reset 2>&1 | %{check} %s --check-prefix=RESET
// RUN: %{run} not --crash %t hidden-copy 2>&1 | %{check} %s --check-prefix=COPY
#include "Inputs/resident.h"
#include <dlfcn.h>
#include <string>

constexpr size_t Count = 64 * KiB;

__global__ void fail() { __trap(); }

/// Gives the runtime's own function, as a library with a static runtime has it.
template <class Function> Function *unseen(const char *Name) {
  Dl_info Runtime;
  dladdr(cudaGetErrorName(cudaSuccess), &Runtime);
  return reinterpret_cast<Function *>(
      dlsym(dlopen(Runtime.dli_fname, RTLD_LAZY | RTLD_NOLOAD), Name));
}

int main(int, char **Words) {
  const std::string Test = Words[1];
  std::vector<int> Data(Count, 1), Read(Count, 1), Dropped(Count, 1);
  add(Data.data(), Count, 1);
  add(Dropped.data(), Count, 1);
  int *Out = onDevice<int>(Count);
  launch(1, [=, From = Read.data()](size_t I) { *Out = From[I]; });

  if (Test == "reset") {
    OK(cudaDeviceReset());
    EXPECT(holds(Dropped.data(), Count, 2));
    add(Data.data(), Count, 1);
    MOVES_AT_MOST(0, 0, add(Data.data(), Count, 1));
    EXPECT(holds(Data.data(), Count, 4));
    return 0;
  }
  if (Test == "refused") {
    // CUDA refuses a block of this many threads.
    for (int *Each : {Data.data(), Read.data()}) {
      strided<<<1, 4096>>>(Count, [=](size_t I) { ++Each[I]; });
      EXPECT(cudaGetLastError() != cudaSuccess);
      add(Each, Count, 1);
    }
    EXPECT(holds(Data.data(), Count, 3) && holds(Read.data(), Count, 2));
    return 0;
  }
  if (Test == "late") {
    // LATE: which is a constant
    // LATE: wrote to '{{.*}}' cannot be undone
    // LATE-NOT: cannot be undone
    static const int Fixed[4] = {1, 2, 3, 4};
    strided<<<1, 1>>>(1, [Ahead = Data.data(), Home = Read.data(),
                          Wrong = const_cast<int *>(Fixed)](size_t I) {
      Ahead[I] = Home[I] = Wrong[I] = 9;
    });
    EXPECT(cudaGetLastError() != cudaSuccess && holds(Read.data(), Count, 1));
    return 0;
  }
  if (Test == "hidden-copy") {
    // COPY: a CUDA call that Ferry has not seen, {{.*}} is using host memory
    unseen<decltype(cudaMemcpy)>("cudaMemcpy")(Out, Data.data(), Count,
                                               cudaMemcpyHostToDevice);
    return 0;
  }
  if (Test == "hidden-reset") {
    // RESET: its values are lost: only the device had them, and it was reset
    unseen<decltype(cudaDeviceReset)>("cudaDeviceReset")();
  } else {
    fail<<<1, 1>>>();
    EXPECT(cudaDeviceSynchronize() != cudaSuccess);
  }
  // What the host has stays usable, and lost data can be freed.
  EXPECT(holds(Read.data(), Count, 1) && ++Read[0] == 2);
  Dropped = std::vector<int>();
  if (Test == "after") {
    cudaDeviceReset();
    // AFTER: failed: the values of '{{.*}}' are lost
    strided<<<1, 1>>>(1, [Lost = Data.data()](size_t I) { ++Lost[I]; });
  }
  // AFTER: reads '{{.*}}', but its values are lost
  // FAULT: reads '{{.*}}', but its values are lost: only the device had them, and it has failed with cudaError
  return Data[0];
}
