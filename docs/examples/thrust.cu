// Thrust with a closure that captures by reference, and calls a host function.

#include <cstdio>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>
#include <vector>

long polynomial(const std::vector<long> &Coefficients, long X) {
  long Value = 0;
  for (long Each : Coefficients)
    Value = Value * X + Each;
  return Value;
}

int main() {
  std::vector<long> Coefficients = {1};
  auto At = [&] __host__ __device__(long X) {
    return polynomial(Coefficients, X);
  };
  for (long Next : {2, 3}) {
    Coefficients.push_back(Next);
    long Expected = 0;
    for (long X = 0; X < 1000; ++X)
      Expected += At(X);
    thrust::counting_iterator<long> First(0);
    if (thrust::transform_reduce(thrust::device, First, First + 1000, At, 0L,
                                 cuda::std::plus<long>()) != Expected)
      return 1;
  }
  std::puts("The result matches the CPU.");
}
