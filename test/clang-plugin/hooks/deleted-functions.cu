// Sema must read a candidate's target from its attributes at each call, and
// must have deleted an implicit member when it makes that visible.
// RUN: %{verify} --cuda-device-only -Xclang -verify-ignore-unexpected=note %s

struct Token {
  Token();
  Token(Token &&);
};
struct Picky {
  __host__ __device__ void take(const Token &) = delete;
  void take(Token &&);
  __host__ __device__ void count(int) = delete;
  void count(char);
  __device__ void count(long);
};
struct Spelled {
  Spelled(int);
  template <class = void> constexpr Spelled(decltype(nullptr)) {}
  Spelled(const Spelled &) = delete;
  Spelled(Spelled &&);
};
struct Pinned {
  Pinned(int);
  Pinned(const Pinned &) = delete;
};
struct Greedy {
  Greedy(const Greedy &) = delete;
  Greedy(Greedy &&);
  template <class T> __device__ Greedy(const T &);
};

namespace strict {
void whole(double) = delete;
void whole(int);
void exact(int);
template <class T> void exact(T) = delete;
void later(int) = delete;
void later(char);
__device__ void later(long);

__global__ void functions() {
  whole(1);
  exact(1);
  // expected-error@+1 {{call to deleted function}}
  whole(1.0);
  // expected-error@+1 {{call to deleted function}}
  exact(1L);
  // expected-error@+1 {{call to deleted function}}
  later(1);
}
} // namespace strict

__global__ void constructors(Greedy *From) {
  Spelled First(1), Second(static_cast<Spelled &&>(First));
  Pinned Fixed(1);
  // expected-error@+1 {{call to deleted constructor}}
  Spelled Third(Second);
  // expected-error@+1 {{call to deleted constructor}}
  Greedy Copied(*From);
}

__global__ void kernel(Token *From, Picky *Taker) {
  Token Moved(static_cast<Token &&>(*From));
  Taker->take(Token());
  // expected-error@+1 {{implicitly-deleted copy constructor}}
  Token Copied(*From);
  // expected-error@+1 {{call to deleted member function}}
  Taker->take(*From);
  // expected-error@+1 {{call to deleted member function}}
  Taker->count(1);
}
