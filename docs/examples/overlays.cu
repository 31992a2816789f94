// Overlays of a function, a member and a template.

#include <cstdio>

int countBits(unsigned X); // Its body is in a host library.
struct Meter {
  int read() const { return std::getchar(); }
};
template <class T> T halve(T X) { return X * 0.5L; }

[[ferry::overlay(countBits, "equivalent")]] __device__ int bits(unsigned X) {
  return __popc(X);
}
[[ferry::overlay(&Meter::read)]] __device__ int idle(const Meter &) {
  return 0;
}
template <class T> [[ferry::overlay(halve)]] __device__ T half(T X) {
  return X / 2;
}

[[ferry::writeback]] int Result;
__global__ void run(unsigned X) {
  atomicAdd(&Result, countBits(X) + Meter().read() + halve(X));
}

int main() {
  run<<<1, 1>>>(14);
  std::printf("%d\n", Result);
  return Result != 10;
}
