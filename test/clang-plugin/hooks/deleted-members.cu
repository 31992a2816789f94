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
