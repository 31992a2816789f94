// RUN: %{repl} --stdpar %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=warning:
// RUN: %{repl} --stdpar --backend=nvvm %s 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off

#include <algorithm>
#include <execution>
#include <ferry/parallel.h>
#include <mutex>
#include <numeric>
#include <vector>
using std::execution::par;
std::vector<int> V = {3, 1, 2, 5};
int Offset = 10;
std::transform(par, V.begin(), V.end(), V.begin(), [](int X) { return X + Offset; });
std::sort(par, V.begin(), V.end());
V
// CHECK: {11, 12, 13, 15}
std::reduce(par, V.begin(), V.end())
// CHECK-NEXT: {{^}}51{{$}}
int onDevice(int) {
#ifdef __CUDA_ARCH__
  return 1;
#endif
  return 0;
}
std::transform_reduce(par, V.begin(), V.end(), 0, std::plus<>(), [](int X) { return onDevice(X); })
// CHECK-NEXT: {{^}}4{{$}}
ferry::parallel_for(V.size(), [&](size_t I) { V[I] *= 2; });
V
// CHECK-NEXT: {22, 24, 26, 30}

std::mutex Lock; int Sum = 0;
std::for_each(par, V.begin(), V.end(), [](int X) { std::lock_guard Guard(Lock); Sum += X; });
// CHECK: warning: {{.*}}host
Sum
// CHECK: {{^}}102{{$}}
