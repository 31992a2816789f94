//===- cell.h - What every cell of a session can use ------------*- C++ -*-===//

#ifndef FERRY_CELL_H
#define FERRY_CELL_H

#include <cstdio>
#include <ferry/cell_values.h>
#include <ferry/ferry.h>

/// Clang ignores __managed__, so the session implements it from this
/// annotation.
#undef __managed__
#define __managed__ __device__ __attribute__((annotate("ferry::managed")))

extern "C" void ferry_show_image(const unsigned char *, int, int);

namespace ferry {

/// Shows rows of pixels in host memory, each a red, a green and a blue byte.
inline void show_image(const unsigned char *Pixels, int Width, int Height) {
  ferry_show_image(Pixels, Width, Height);
}

} // namespace ferry

/// %timeit calls this with each value, so that the optimizer keeps its code.
template <class T> void ferry_use_value(const T &Value) {
  asm volatile("" : : "r"(__builtin_addressof(Value)) : "memory");
}

#endif // FERRY_CELL_H
