// What a container would throw ends the kernel, and the message names it.
// RUN: %{build} %s -o %t
// RUN: %{run} %t 0 2>&1 | %{check} %s -DWHAT='out_of_range: map::at'
// RUN: %{run} %t 1 2>&1 | %{check} %s -DWHAT=out_of_range
// RUN: %{run} %t 2 2>&1 | %{check} %s -DWHAT=bad_function_call
// RUN: %{run} %t 3 2>&1 | %{check} %s -DWHAT=bad_weak_ptr
// RUN: %{run} %t 4 2>&1 | %{check} %s -DWHAT=length_error
// RUN: %{run} %t 5 2>&1 | %{check} %s -DWHAT=bad_array_new_length
// CHECK: ferry: the kernel threw std::[[WHAT]]
#include "expect.h"
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>

int misuse(int Way) {
  const size_t Huge = -Way;
  switch (Way) {
  case 0:
    return std::map<int, int>{{7, 1}}.at(Way);
  case 1:
    return std::unordered_map<int, int>{{7, 1}}.at(Way);
  case 2:
    return std::function<int()>()();
  case 3:
    return *std::shared_ptr<int>(std::weak_ptr<int>());
  case 4:
    return std::deque<int>(Huge).size();
  default:
    return *std::allocator<int>().allocate(Huge);
  }
}
__global__ void run(int *Out, int Way) { *Out = misuse(Way); }
int main(int, char **Arguments) {
  run<<<1, 1>>>(onDevice<int>(), std::atoi(Arguments[1]));
  EXPECT(cudaDeviceSynchronize() == cudaErrorAssert);
}
