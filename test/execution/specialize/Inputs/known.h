// What the tests of [[ferry::specialize]] share.
#pragma once
#include "expect.h"
#include <ferry/ferry.h>

/// The value, if the compiler has it as a constant.
template <class T> __host__ __device__ __forceinline__ T known(T Value) {
  return __builtin_constant_p(Value) ? Value : -1;
}

/// How many variants were added since the last call.
inline unsigned added() {
  static std::uint64_t Before;
  const std::uint64_t Earlier = Before;
  Before = ferry::stats().specializations;
  return Before - Earlier;
}
