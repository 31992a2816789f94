// Device code gets what LLVM's back end lacks, with and without ordinary functions.
// RUN: %{build} %s -o %t && %{run} %t
// RUN: %{build} -DORDINARY %s -o %t.ordinary && %{run} %t.ordinary
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t.nvvm && %{run} %t.nvvm
#include "expect.h"

#ifndef ORDINARY
__host__ __device__
#endif
    double nothing(const char *Payload) {
  return ::nan(Payload);
}

int main(int Count, char **) {
  double X = 0.75 * Count;
  SAME(__builtin_pow(X, 2.0) + __builtin_pow(X, X) + __builtin_sin(X));
  SAME(__builtin_expf(X) + __builtin_exp2(X));
  EXPECT(std::isnan(DEVICE(nothing(X > 0 ? "" : "1"))));
}
