//===- ThreadState.h - What the library keeps for a thread ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_THREADSTATE_H
#define FERRY_RUNTIME_HEAP_THREADSTATE_H

#include "runtime/heap/System.h"

namespace ferry::heap {

struct ThreadState {
  /// A request for fewer bytes than this takes malloc's fast path. It is zero
  /// whenever anything else must be checked, so one comparison decides.
  size_t FastLimit = 0;
  /// The part of the stack that can hold frames. It is empty until needed.
  Range Stack;
  /// How many holds the thread has nested, and the phase that counts them.
  unsigned HoldDepth = 0;
  bool HoldPhase = false;
  bool Ignoring = false;
  /// The thread is in a call that was forwarded to the next allocator.
  bool InAllocator = false;
  /// The thread is looking up the next allocator, and so cannot call it.
  bool Resolving = false;
  /// It is one of the service threads.
  bool Serves = false;
  bool DefersSignals = false;
  /// A bit for each signal that is blocked until that ends.
  std::atomic<uint32_t> DeferredSignals = 0;
  size_t LastPin = 0;
  /// Who has called `new` for a large block, while that calls malloc.
  const void *CallerOfNew = nullptr;
};

// Any other model of thread-local storage may call malloc.
[[gnu::tls_model("initial-exec")]] inline thread_local ThreadState ThisThread;

/// Gives a variable a value until the end of the scope.
template <typename T> class ScopedValue {
public:
  ScopedValue(T &Variable, T Value) : Variable(Variable), Before(Variable) {
    Variable = Value;
  }
  ~ScopedValue() { Variable = Before; }
  ScopedValue(const ScopedValue &) = delete;
  ScopedValue &operator=(const ScopedValue &) = delete;

private:
  T &Variable;
  T Before;
};

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_THREADSTATE_H
