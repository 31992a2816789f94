// No token is lexed while Sema works on these bodies. FunctionBodyTracker finds
// them only because Sema calls its external source to complete a redeclaration
// chain, and does so before it checks the first name.
// RUN: %{verify} %s
// expected-no-diagnostics

int scale(int);

// The parser saves the bodies in a class, and replays them at its end.
struct Replayed {
  __device__ Replayed() : Value(scale(1)) {}
  __device__ void first() { scale(2); }
  __device__ void second() { scale(3); }
  friend __device__ void befriended(Replayed) { scale(4); }
  struct Inner {
    __device__ void nested() { scale(5); }
  };
  int Value;
};

// Nothing announces a lambda in the instantiation of a host function.
template <class T> void host(T X) {
  auto Body = [=] __device__ { scale(X); };
}
template void host(int);
