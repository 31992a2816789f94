// Estimates pi with a function that calls rand.
#include <cstdio>
#include <cstdlib>

constexpr int Threads = 1024, Throws = 400;
__device__ unsigned long long Draws[Threads];

[[ferry::overlay(rand)]] __device__ int randOfThread() noexcept {
  unsigned Thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long Bits = (Thread + 1) * 0x9e3779b97f4a7c15 + ++Draws[Thread];
  for (int Round = 0; Round < 3; ++Round)
    Bits = (Bits ^ Bits >> 32) * 0xd6e8feb86659fd93;
  return Bits >> 33;
}

bool hitsCircle() {
  double X = rand() / (RAND_MAX + 1.0), Y = rand() / (RAND_MAX + 1.0);
  return X * X + Y * Y < 1;
}

[[ferry::writeback]] int Hits;
__global__ void play() {
  int Own = 0;
  for (int I = 0; I < Throws; ++I)
    Own += hitsCircle();
  atomicAdd(&Hits, Own);
}

int main() {
  play<<<Threads / 256, 256>>>();
  std::printf("%.1f\n", 4.0 * Hits / Threads / Throws);
}
