// Runs the kernels that forms.py writes. Each thread tries one case. The inputs
// come from stdin and the results go to stdout, both as columns of 64-bit words.
#include "expect.h"

#include <cstdint>
#include <vector>

struct alignas(16) Cell {
  uint64_t Low, High;
};
__constant__ Cell Constant = {0x80ff7f01fedcba98, 0x0123456789abcdef};

__device__ __attribute__((noinline)) void fill(Cell *C, uint64_t Value) {
  *C = {Value, ~Value};
}
__device__ __attribute__((noinline)) uint64_t *put(uint64_t *Out,
                                                   uint64_t Value) {
  *Out = Value;
  return Out + Cases;
}
__device__ __attribute__((noinline)) uint64_t *putCell(uint64_t *Out,
                                                       const Cell *C) {
  return put(put(Out, C->Low), C->High);
}

#if CUDART_VERSION >= 12080
#define IF_RECENT(Results, ...) __VA_ARGS__
constexpr const char *Mark = "";
#else
#define IF_RECENT(Results, ...) Out += Results * Cases;
constexpr const char *Mark = "old";
#endif

constexpr unsigned Threads = 256;
#define KERNEL(Name)                                                           \
  __global__ void Name(const uint64_t *In, uint64_t *Out, Cell *Global)
#define PROLOGUE                                                               \
  __shared__ Cell Cells[Threads];                                              \
  unsigned Index = blockIdx.x * Threads + threadIdx.x;                         \
  Cell Own, *Local = &Own, *Shared = Cells + threadIdx.x;                      \
  const Cell *Fixed = reinterpret_cast<const Cell *>(In) + Index;              \
  In += Index, Out += Index, Global += Index

struct Kernel {
  void (*Function)(const uint64_t *, uint64_t *, Cell *);
  size_t Results;
};

inline int run(size_t Columns, const std::vector<Kernel> &Kernels) {
  std::vector<uint64_t> Words(Columns * Cases);
  EXPECT(std::fread(Words.data(), 8, Words.size(), stdin) == Words.size());
  uint64_t *In = onDevice<uint64_t>(Words.size());
  OK(cudaMemcpy(In, Words.data(), 8 * Words.size(), cudaMemcpyHostToDevice));
  Cell *Global = onDevice<Cell>(Cases);
  for (const Kernel &K : Kernels) {
    Words.resize(K.Results * Cases);
    uint64_t *Out = onDevice<uint64_t>(Words.size() + 1);
    K.Function<<<Cases / Threads, Threads>>>(In, Out, Global);
    OK(cudaGetLastError());
    OK(cudaMemcpy(Words.data(), Out, 8 * Words.size(), cudaMemcpyDeviceToHost));
    OK(cudaFree(Out));
    std::fwrite(Words.data(), 8, Words.size(), stdout);
  }
  std::fputs(Mark, stdout);
  return 0;
}
