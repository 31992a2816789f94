// Where C++ leaves a result undefined, the simulator gives a GPU's.
// RUN: %{build} %s -o %t
// RUN: %{run} %t
#include "expect.h"
#include <climits>

template <class T> __device__ T opaque(T Value) {
  volatile T Copy = Value;
  return Copy;
}

__global__ void allocate(void **Out, size_t Size) { *Out = malloc(Size); }
__global__ void release(void **Slot) { free(*Slot); }

int main() {
  EXPECT(DEVICE(opaque(7U) / opaque(0U)) == UINT_MAX);
  EXPECT(DEVICE(opaque(7) / opaque(0)) == -1);
  EXPECT(DEVICE(opaque(7U) % opaque(0U)) == UINT_MAX);
  EXPECT(DEVICE(opaque(INT_MIN) / opaque(-1)) == INT_MIN);
  EXPECT(DEVICE(opaque(1U) << opaque(32)) == 0);
  EXPECT(DEVICE(opaque(~0ULL) >> opaque(70)) == 0);
  EXPECT(DEVICE(opaque(-8) >> opaque(33)) == -1);
  EXPECT(DEVICE(int(opaque(3e9F))) == INT_MAX);
  EXPECT(DEVICE(unsigned(opaque(-5.F))) == 0);
  EXPECT(DEVICE(int(opaque(NAN))) == 0);
  EXPECT(DEVICE(int(opaque(double(NAN)))) == INT_MIN);
  EXPECT(DEVICE(long(opaque(NAN))) == double(LONG_MIN));
  EXPECT(DEVICE(float(__bf16(opaque(1.00390625F)) + __bf16(opaque(2.F)))) == 3);

  // The heap of kernels has 8 MiB, and is not the host's to copy or to free.
  void **Slot = onDevice<void *>();
  allocate<<<1, 1>>>(Slot, 64 << 20);
  EXPECT(!result(Slot));
  for (int Round = 0; Round < 20; ++Round) {
    release<<<1, 1>>>(Slot);
    allocate<<<1, 1>>>(Slot, 1 << 20);
  }
  void *InHeap = result(Slot);
  char Byte = 0;
  EXPECT(InHeap && cudaMemcpy(&Byte, InHeap, 1, cudaMemcpyDeviceToHost) ==
                       cudaErrorInvalidValue);
  EXPECT(cudaFree(InHeap) == cudaErrorInvalidValue);
}
