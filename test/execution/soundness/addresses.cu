// A kernel may compute with an address, compare it, or take it apart.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <vector>

// Each of these gives back an address 32 to 47 bytes further, at a multiple of
// 16.
uintptr_t byDivision(uintptr_t A) { return (A + 47) / 16 * 16; }
uintptr_t byShifts(uintptr_t A) { return (A + 47) >> 4 << 4; }
uintptr_t byMask(uintptr_t A) { return (A + 47) & ~uintptr_t(15); }
uintptr_t byRemainder(uintptr_t A) { return A + 47 - (A + 47) % 16; }
uintptr_t byXor(uintptr_t A) { return (A + 47) ^ ((A + 47) & 15); }
uintptr_t byDoubling(uintptr_t A) { return 2 * byMask(A) - byMask(A); }
uintptr_t byHalves(uintptr_t A) {
  uint32_t Low = byMask(A), High = byMask(A) >> 32;
  return uintptr_t(High) << 32 | Low;
}

[[ferry::writeback]] char Pool[64];
template <uintptr_t Round(uintptr_t)> __global__ void stamp(int Value) {
  *reinterpret_cast<int *>(Round(reinterpret_cast<uintptr_t>(Pool + 1))) =
      Value;
}
template <uintptr_t Round(uintptr_t)> bool comesBack(int Value) {
  stamp<Round><<<1, 1>>>(Value);
  OK(cudaGetLastError());
  auto At = Round(reinterpret_cast<uintptr_t>(Pool + 1));
  return !std::memcmp(reinterpret_cast<void *>(At), &Value, sizeof Value);
}

[[ferry::writeback]] int Lanes[32];
__global__ void writeForNeighbour() {
  auto Own = reinterpret_cast<long long>(&Lanes[threadIdx.x]);
  *reinterpret_cast<int *>(__shfl_xor_sync(~0U, Own, 1)) = threadIdx.x;
}

[[ferry::writeback]] struct {
  unsigned long long Sum;
  int Most;
} Totals;
__global__ void accumulate() {
  atomicAdd_block(&Totals.Sum, 1ULL << 40);
  atomicMax_system(&Totals.Most, 70000 + threadIdx.x);
}

void computedAddresses() {
  EXPECT(comesBack<byDivision>(100001));
  EXPECT(comesBack<byShifts>(200002));
  EXPECT(comesBack<byMask>(300003));
  EXPECT(comesBack<byRemainder>(400004));
  EXPECT(comesBack<byXor>(500005));
  EXPECT(comesBack<byDoubling>(600006));
  EXPECT(comesBack<byHalves>(700007));
  writeForNeighbour<<<1, 32>>>();
  EXPECT(Lanes[6] == 7 && Lanes[31] == 30);
  accumulate<<<1, 8>>>();
  EXPECT(Totals.Sum == 8ULL << 40 && Totals.Most == 70007);
}

std::vector<char> Bytes(300);
std::atomic<long> Generation;
volatile int Flag;

void lowBitsAndAtomicLoads() {
  SAME(reinterpret_cast<uintptr_t>(Bytes.data()) % 256);
  Generation = 1L << 33, Flag = 5;
  SAME(Generation.load(std::memory_order_acquire) + Flag);
}

struct Color {
  int Code;
};
struct Tile {
  const Color &Paint;
};
Color Red{1}, Green{2};
std::vector<Tile> Tiles = {{Red}, {Green}, {Red}, {Red}};
int paintedLikeFirst() {
  int Sum = 0;
  for (const Tile &T : Tiles)
    Sum += &T.Paint == &Tiles[0].Paint ? T.Paint.Code : 0;
  return Sum;
}

constexpr Color Black{7}, White{8};
const Color *Background = &Black;

void identity() {
  SAME(paintedLikeFirst());
  SAME((Background == &White) + 2 * (Background == &Black));
  Background = &White;
  SAME((Background == &White) + 2 * Background->Code + White.Code);

  std::vector<int> Sorted = {2, 3, 5, 7};
  auto Third = Sorted.begin() + 2;
  EXPECT(evaluate([&Sorted, Third] {
           return std::find(Sorted.begin(), Sorted.end(), 5) == Third;
         }) == 1);
}

int Primes[3] = {11, 13, 17};
struct Slice {
  const int *First;
  long Count;
} Left{Primes + 1, 2}, Right{Primes + 1, 2};
int throughWords() {
  Slice Copy;
  for (size_t I = 0; I < sizeof Copy; ++I)
    reinterpret_cast<char *>(&Copy)[I] = reinterpret_cast<char *>(&Left)[I];
  return Copy.First[1] + Primes[0];
}
int equalBytes() {
  return !std::memcmp(&Left, &Right, sizeof Left) * 100 + *Right.First +
         Primes[0];
}

void pointersInPieces() {
  SAME(throughWords());
  SAME(equalBytes());
}

float Low = 1, High = 2;
constexpr const float *Bounds[] = {&Low, &High};
int Choice = 1;
float bound(int I) { return *Bounds[I]; }
float zero(int) { return 0; }
__global__ void callThroughPointer(float *Out) {
  auto *Callee = Choice ? bound : zero;
  __syncthreads();
  Out[threadIdx.x] = Callee(threadIdx.x % 2);
}

int main() {
  computedAddresses();
  lowBitsAndAtomicLoads();
  identity();
  pointersInPieces();
  float *Out = onDevice<float>(96);
  callThroughPointer<<<1, 96>>>(Out);
  EXPECT(result(Out + 2) == 1 && result(Out + 95) == 2);
}
