// Types that are easy to misread: containers with parts that the user wrote,
// std::expected, shared counts, move-only classes and long double.
// RUN: %{build} -std=c++23 %s -o %t
// RUN: %{run} FERRY_TRACE=1 %t 2>&1 | %{check} %s --implicit-check-not=single_threaded
// CHECK: all done
#include "expect.h"
#include <expected>
#include <memory>
#include <span>
#include <vector>

// Each has parts that look like those of the container that holds it.
template <class T> struct Padded : std::vector<char> {
  using value_type = T;
  using pointer = T *;
  using const_pointer = const T *;
  Padded() : std::vector<char>(3, 'x') {}
  template <class U> Padded(const Padded<U> &) : Padded() {}
  T *allocate(size_t Count) { return new T[Count]; }
  void deallocate(T *Elements, size_t) { delete[] Elements; }
  std::vector<long> History = {-1, -1};
};
struct Release {
  void operator()(short *Number) const { delete Number; }
  std::unique_ptr<short> Spare = std::make_unique<short>(-1);
};
std::vector<int, Padded<int>> Numbers = {4, 5, 6};
std::unique_ptr<short, Release> Single(new short(7));

struct Failure {
  long Words[3];
};
std::expected<std::vector<int>, Failure> Parsed = std::vector{8, 9};
std::expected<void, std::vector<int>> Status;

struct Token {
  explicit Token(int Value) : Value(Value) {}
  Token(Token &&Other) : Value(Other.Value) { Other.Value = 0; }
  Token &operator=(Token &&Other) {
    Value = Other.Value + 1;
    return *this;
  }
  int Value;
};
struct Wallet {
  Token Held;
};
struct Spelled {
  __device__ explicit Spelled(int Value) : Value(Value) {}
  __host__ __device__ Spelled(const Spelled &) = delete;
  Spelled(Spelled &&Other) : Value(Other.Value * 2) {}
  int Value;
};
__global__ void moves(int *Out) {
  Token A(3), B(std::move(A));
  Wallet C{Token(0)};
  C.Held = std::move(B);
  Wallet D(std::move(C));
  Spelled E(1), F(std::move(E));
  *Out = A.Value * 100 + D.Held.Value * 10 + F.Value;
}

__device__ std::shared_ptr<int> *Shared;
__global__ void share(int *Out) {
  std::shared_ptr<int> Own = *Shared;
  atomicAdd(Out, *Own);
}

long Big = (1L << 60) + 1;
long exactly(int X) {
  long double Wide = X, *Place = &Wide;
  return static_cast<long>(-*Place);
}
double narrow(long double X) { return X; }
double rounded(long X) {
  long double Wide = X;
  return narrow(X) + static_cast<double>(Wide);
}

__global__ void fill([[ferry::writeback]] const std::span<int> Values) {
  Values[threadIdx.x] = threadIdx.x + 1;
}

int main() {
  EXPECT(DEVICE(Numbers[1] * 10 + *Single) == 57);

  auto Read = [] {
    return (Parsed ? Parsed->back() : Parsed.error().Words[1]) +
           (Status ? 0 : Status.error()[0]);
  };
  EXPECT(evaluate(Read) == 9);
  Parsed = std::unexpected(Failure{{16, 4000, 24}});
  Status = std::unexpected(std::vector{5});
  EXPECT(evaluate(Read) == 4005);

  int *Out = onDevice<int>(2);
  moves<<<1, 1>>>(Out);
  EXPECT(result(Out) == 42);

  DEVICE(!(Shared = new std::shared_ptr<int>(std::make_shared<int>(2))));
  share<<<4, 32>>>(Out + 1);
  EXPECT(result(Out + 1) == 256 && DEVICE(Shared->use_count()) == 1);

  EXPECT(DEVICE(exactly(Numbers[0])) == -4);
  EXPECT(DEVICE(rounded(Big)) == rounded(Big));

  std::vector<int> Filled(3);
  fill<<<1, 3>>>(Filled);
  EXPECT(Filled == (std::vector{1, 2, 3}));
  std::puts("all done");
}
