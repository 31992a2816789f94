// Marked values in the standard algorithms.
// RUN: %{build} %{stdpar} -DFERRY_STDPAR_STRICT %s -o %t && %{run} %t
#include "Inputs/known.h"
#include <algorithm>
#include <execution>
#include <numeric>
#include <vector>

int main() {
  using std::execution::par;
  std::vector<int> In(300), Out(In.size());
  std::iota(In.begin(), In.end(), 0);
  for (int Each : {7, 9, 7}) {
    [[ferry::specialize]] const int Modulus = Each;
    auto Reduced = [=](int X) { return X % known(Modulus); };
    std::transform(par, In.begin(), In.end(), Out.begin(), Reduced);
    EXPECT(Out[299] == 299 % Each);
    const int Sum = std::accumulate(Out.begin(), Out.end(), 0);
    EXPECT(std::transform_reduce(par, In.begin(), In.end(), 0, std::plus(),
                                 Reduced) == Sum);
    std::transform_inclusive_scan(par, In.begin(), In.end(), Out.begin(),
                                  std::plus(),
                                  [&](int X) { return X % Modulus; });
    EXPECT(Out.back() == Sum);
  }
  EXPECT(added() >= 6);
}
