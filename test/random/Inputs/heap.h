// What the programs with raw pointers and code addresses need beside trial.h.
#pragma once

#include "trial.h"

#include <cstdlib>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <set>
#include <typeinfo>
#include <unordered_map>
#include <valarray>

enum class Storage { Malloc, Calloc, Realloc, New, AlignedNew, Memalign, Mmap };

/// Returns a block that is full of stale pointers: to live blocks, to freed
/// ones and to nothing.
void *staleBlock(Random &R, Storage From, size_t Size);

/// Makes `Count` objects, and room for `Spare` more. That room and the objects'
/// padding hold stale pointers.
template <class T>
T *allocate(Random &R, Storage From, int Count = 1, int Spare = 0) {
  T *First = static_cast<T *>(staleBlock(R, From, (Count + Spare) * sizeof(T)));
  for (int I = 0; I < Count; ++I)
    new (First + I) T;
  return First;
}

/// Maps the start of this program's file.
void *mappedFile();

/// No kernel can call this, since its body is in another file.
Sum hostOnly();

/// Frees the block in a kernel, and leaves it alone on the host.
__host__ __device__ inline void freeInKernel(void *Block) {
  EITHER_SIDE(free(Block), (void)Block);
}

/// Returns the object if its dynamic type is `Class`, and otherwise null.
template <class Class, class Base> Class *exactly(Base &Object) {
  if (typeid(Object) != typeid(Class))
    return nullptr;
  return static_cast<Class *>(dynamic_cast<void *>(&Object));
}

/// Keys below 3 fit into the string object, and the others need a block.
inline std::string stringKey(int Number) {
  return std::string(5 * Number + 1, char('a' + Number % 26));
}

/// An integer that looks like a pointer. Only a translation changes its sum.
struct FakeAddress {
  Sum Address, Complement;
};
