// A device has no type information, and Clang gives it null for each type.
// RUN: %{build} %{stdpar} %s -o %t 2>&1 | FileCheck %s --check-prefix=BUILD
// RUN: %t 2>&1 | FileCheck %s
// REQUIRES: stage-both
#include <algorithm>
#include <cstdio>
#include <execution>
#include <typeinfo>
#include <vector>

int compare(bool Wanted) { return Wanted ? &typeid(int) == &typeid(float) : 2; }
__global__ void show(bool Wanted) { printf("got %d\n", compare(Wanted)); }

int main() {
  std::vector<int> V(3, 5);
  // BUILD: runs on the host, because it reaches typeid
  std::for_each(std::execution::par, V.begin(), V.end(),
                [](int &X) { X = compare(X); });
  // CHECK: host 0
  std::printf("host %d\n", V[2]);
  // CHECK: got 2
  show<<<1, 1>>>(false);
  cudaDeviceSynchronize();
  std::fflush(stdout);
  // CHECK-NOT: got 1
  // CHECK: the kernel reached typeid
  show<<<1, 1>>>(true);
  return cudaDeviceSynchronize() == cudaSuccess;
}
