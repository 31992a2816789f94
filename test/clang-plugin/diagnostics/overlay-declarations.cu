// What both sides check when an overlay is declared.
// RUN: %{verify} %s

int original(int);

// expected-error@+1 {{ferry: [[ferry::overlay]] goes on a function}}
[[ferry::overlay(original)]] int Variable;
// expected-error@+1 {{ferry: [[ferry::overlay]] takes a function, and then a mode if need be}}
[[ferry::overlay]] __device__ int none(int);
// expected-error@+1 {{takes a function, and then a mode if need be}}
[[ferry::overlay(original, "taint", 1)]] __device__ int three(int);
// expected-error@+1 {{ferry: [[ferry::overlay]] names no function that is declared here}}
[[ferry::overlay(undeclared)]] __device__ int unknown(int);

int Data;
// expected-error@+1 {{ferry: the overlay 'ofData' names no function}}
[[ferry::overlay(Data)]] __device__ int ofData(int);
// expected-error@+1 {{ferry: the overlay 'onHost' must be a __device__ or constexpr function}}
[[ferry::overlay(original)]] int onHost(int);

int overloaded(int);     // expected-note {{this one is 'int (int)'}}
float overloaded(float); // expected-note {{this one is 'float (float)'}}
// expected-error@+1 {{ferry: the signature of the overlay 'neither', 'long (long)', does not match 'overloaded'}}
[[ferry::overlay(overloaded)]] __device__ long neither(long);

// expected-note@+1 {{the first is here}}
[[ferry::overlay(original)]] __device__ int first(int);
// expected-error@+1 {{ferry: 'original' has two overlays, 'first' and 'second'}}
[[ferry::overlay(original)]] __device__ int second(int);

// All that follows must be accepted.
[[ferry::overlay(original)]] __device__ int first(int X) { return X; }
[[ferry::overlay(overloaded)]] constexpr float chosen(float X) { return X; }
struct Shape {
  int area() const noexcept;
  int grow(int);
};
[[ferry::overlay(&Shape::area)]] __device__ int area(const Shape &);
[[ferry::overlay(&Shape::grow)]] __device__ int grow(Shape *, int);
