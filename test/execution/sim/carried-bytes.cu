// Where the runtime has warned of a doubt, the simulator finds the fault.
// REQUIRES: sim
// RUN: %{build} -std=c++20 %s -o %t
// RUN: %t within 2>&1 | FileCheck %s --check-prefix=WITHIN
// RUN: not %t read 2>&1 | FileCheck %s --check-prefix=READ
// RUN: not %t write 2>&1 | FileCheck %s --check-prefix=WRITE
// RUN: not %t passed 2>&1 | FileCheck %s --check-prefix=PASSED
#include "expect.h"
#include <span>
#include <string_view>

struct Header {
  int First, Second;
};
struct Packet : Header {
  int Rest[8] = {};
} Whole;

double wordOf(Header &Start, int Index) {
  return evaluate([&] { return (&Start.First)[Index]; });
}

__global__ void publish(std::span<int> Values, int **Slot, int **SameSlot) {
  *Slot = Values.data();
  **SameSlot = 1;
}

int main(int, char **Arguments) {
  std::string_view Case = Arguments[1];
  Whole.Second = 4;
  // WITHIN: warning: kernel {{.*}} indexes '{{.*}}Start' with no known bound, but gets only the 8 bytes
  // WITHIN-NOT: warning
  if (Case == "within")
    EXPECT(wordOf(Whole, 1) == 4 && wordOf(Whole, 0) == 0);
  // READ: reads 4 bytes {{.*}} not among the host's bytes that the launch carried
  if (Case == "read")
    wordOf(Whole, 3);
  // WRITE: warning: kernel 'publish' lets the address of 'Values' escape
  // WRITE: writes 4 bytes {{.*}} a copy of host data that does not come back
  if (int **Slot = onDevice<int *>(); Case == "write")
    publish<<<1, 1>>>(Whole.Rest, Slot, Slot);
  // PASSED: warning: kernel {{.*}} may follow 'Compute.Pointer', which is passed by value
  // PASSED: reads 4 bytes {{.*}} host memory
  if (int *Pointer = &Whole.First; Case == "passed")
    evaluate([=] { return *Pointer + Whole.Second; });
  OK(cudaDeviceSynchronize());
}
