// Pointers that CUDA does not know may still be the device's, and those that it
// has known may become the host's. Marked data is waited for wherever it is.
// RUN: %{build} -std=c++20 %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <span>
#include <sys/mman.h>
#include <vector>

int *Global;
__global__ void make(int **Out) {
  *Out = static_cast<int *>(malloc(sizeof(int)));
  **Out = 5;
}
__global__ void viaGlobal(int *Out, int I) { *Out = Global[I]; }
__global__ void viaReference(int *Out, const int &In) { *Out = In; }
__global__ void viaView(int *Out, std::span<const int> In) { *Out = In[0]; }

[[ferry::writeback]] std::vector<int> Bins(4096);
__device__ void dawdle() {
  for (volatile int I = 0; I < 100000; I = I + 1) {
  }
}
__global__ void fillGlobal(int Value) { dawdle(), Bins[1] = Value; }
__global__ void fillView(std::span<int> To, int Value) {
  dawdle(), To[1] = Value;
}
__global__ void fillMarked([[ferry::writeback]] int &To) { dawdle(), To = 9; }

int main() {
  int *Out = onDevice<int>(), **Slot = onDevice<int *>();
  make<<<1, 1>>>(Slot);
  Global = result(Slot);
  viaGlobal<<<1, 1>>>(Out, 0);
  EXPECT(result(Out) == 5);
  viaReference<<<1, 1>>>(Out = onDevice<int>(), *Global);
  EXPECT(result(Out) == 5);
  viaView<<<1, 1>>>(Out = onDevice<int>(), {Global, 1});
  EXPECT(result(Out) == 5);

  for (int Count : {1000, 8 << 20}) {
    int *Block = onDevice<int>(Count);
    OK(cudaMemcpy(Block + Count - 1, &Count, sizeof Count, cudaMemcpyDefault));
    Global = Block + Count;
    viaGlobal<<<1, 1>>>(Out, -1);
    EXPECT(result(Out) == Count);
  }

  // The driver, or the simulator, may keep the address for itself.
  int *Freed = onDevice<int>(64 << 20);
  viaView<<<1, 1>>>(Out, {Freed, 1});
  OK(cudaFree(Freed));
  if (mmap(Freed, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
           0) == Freed) {
    *Freed = 6;
    viaView<<<1, 1>>>(Out, {Freed, 1});
    EXPECT(result(Out) == 6);
  }

  // A pointer to nothing is refused, and does not cost the context.
  Global = static_cast<int *>(
      mmap(nullptr, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  EXPECT(!munmap(Global, 1 << 30));
  viaGlobal<<<1, 1>>>(Out, 0);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  viaReference<<<1, 1>>>(Out, *Global);
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
  viaView<<<1, 1>>>(Out, {Global, 1});
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);

  OK(cudaHostRegister(Bins.data(), Bins.size() * sizeof(int), 0));
  fillGlobal<<<1, 1>>>(7);
  EXPECT(Bins[1] == 7);
  fillView<<<1, 1>>>(Bins, 8);
  EXPECT(Bins[1] == 8);
  int *Pinned = nullptr;
  OK(cudaMallocHost(&Pinned, sizeof *Pinned));
  *Pinned = 0;
  fillMarked<<<1, 1>>>(*Pinned);
  EXPECT(*Pinned == 9);
}
