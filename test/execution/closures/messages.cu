// The runtime names data as the user's source does.
// RUN: %{build} %s -o %t
// RUN: %{run} FERRY_TRACE=1 %t 2>&1 | %{check} %s
#include "expect.h"
#include <array>
#include <map>
#include <memory>
#include <vector>

std::map<int, float> Curve = {{1, 2}};
struct Scene {
  std::shared_ptr<int> Count = std::make_shared<int>(3);
  std::array<int *, 3> Rows = {nullptr, new int(4), new int(5)};
} World;
int twice(int X) { return 2 * X; }
int fromFile(int) { return std::fgetc(stdin); }
int (*Chosen)(int) = fromFile;

[[ferry::writeback]] std::vector<int> Bins(100);
__global__ void add() { Bins[threadIdx.x] += 1; }

struct Solver {
  std::vector<char> Cells = std::vector<char>(60 << 20);
  double step(int I) {
    return evaluate([this, I] { return Cells[I]; });
  }
};

int main(int One, char **) {
  // CHECK: it cannot use 4 of the pointers that it may follow
  // CHECK-DAG: 'Chosen' is the address of host code that the kernel cannot call: that is 'fromFile'
  // CHECK-DAG: 'Curve', a std::map, points to host memory
  // CHECK-DAG: 'World.Count', a std::shared_ptr, points to host memory
  // CHECK-DAG: 'World.Rows[1]' points to host memory
  // CHECK: to fix this, build with heap.cfg, or use a std::span {{.*}}; and define the function in the kernel's file
  EXPECT(REFUSED(Curve.find(One)->second + *World.Count + *World.Rows[One] +
                 Chosen(One)));
  Chosen = twice;
  EXPECT(DEVICE(Chosen(One)) == 2);

  // CHECK: kernel 'add' gets 'Bins': {{[0-9]+}} bytes in a buffer
  // CHECK-NEXT: kernel 'add' writes back 'Bins': 400 bytes
  add<<<1, 100>>>();
  EXPECT(Bins[99] == 1);

  // CHECK: a gigabyte of 'Samples'; keep it in device memory, or if it seldom changes, in a global
  std::vector<char> Samples(60 << 20);
  for (int I = 0; I < 17; ++I)
    evaluate([&Samples, I] { return Samples[I]; });
  // CHECK: a gigabyte of 'this->Cells'
  Solver Own;
  for (int I = 0; I < 17; ++I)
    Own.step(I);
}
