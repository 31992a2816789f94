// RUN: %{build} %s -o %t
// RUN: %{run} %t
// RUN: %{build} --cuda-host-only -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t.per-thread
// RUN: %{run} %t.per-thread
// The simulator and a GPU must agree on allocations, copies and fills.
#include "expect.h"
#include <cstring>
#include <numeric>

constexpr auto In = cudaMemcpyHostToDevice, Out = cudaMemcpyDeviceToHost;

void planes() {
  int Given[3][5], Back[3][4];
  std::iota(&Given[0][0], &Given[0][0] + 15, 0);
  char *Plane;
  size_t Pitch;
  OK(cudaMallocPitch(&Plane, &Pitch, 20, 3));
  EXPECT(Pitch == 512);
  OK(cudaMemcpy2DAsync(Plane, Pitch, Given, 20, 20, 3, In));
  OK(cudaMemset2D(Plane + Pitch + 8, Pitch, 0xff, 4, 2));
  OK(cudaMemcpy2D(Back, 16, Plane + 4, Pitch, 16, 3, Out));
  const int Wanted[3][4] = {{1, 2, 3, 4}, {6, -1, 8, 9}, {11, -1, 13, 14}};
  EXPECT(!std::memcmp(Back, Wanted, sizeof Wanted));

  FAILS(InvalidPitchValue, cudaMemcpy2D(Plane, Pitch, Given, 5, 20, 3, In));
  FAILS(InvalidValue, cudaMemcpy2D(Plane, Pitch, Given, 4, 4, 4, In));
  FAILS(InvalidValue, cudaMemset2D(Plane, 4, 0, 8, 2));
  FAILS(InvalidValue, cudaMemset2D(Plane, Pitch, 0, 8, 4));
  OK(cudaMemcpy2D(nullptr, 0, nullptr, 0, 0, 3, In));
  OK(cudaFree(Plane));
}

void volumes() {
  char Given[2][2][3], Back[3][4][5];
  std::iota(&Given[0][0][0], &Given[0][0][0] + 12, 1);
  cudaPitchedPtr Volume;
  OK(cudaMalloc3D(&Volume, {5, 4, 3}));
  OK(cudaMemset3D(Volume, 99, {5, 4, 3}));
  cudaMemcpy3DParms Part = {}, Whole = {};
  Part.srcPtr = {Given, 3, 3, 2};
  Part.dstPtr = Whole.srcPtr = Volume;
  Part.dstPos = {2, 1, 1};
  Part.extent = {3, 2, 2};
  Whole.dstPtr = {Back, 5, 5, 4};
  Whole.extent = {5, 4, 3};
  Part.kind = Whole.kind = cudaMemcpyDefault;
  OK(cudaMemcpy3DAsync(&Part));
  OK(cudaMemcpy3D(&Whole));
  for (int Z = 0; Z < 3; ++Z)
    for (int Y = 0; Y < 4; ++Y)
      for (int X = 0; X < 5; ++X)
        EXPECT(Back[Z][Y][X] ==
               (Z && Y % 3 && X > 1 ? Given[Z - 1][Y - 1][X - 2] : 99));

  for (cudaPos Outside : {cudaPos{510, 0, 0}, {0, 3, 0}, {0, 0, 2}}) {
    Part.dstPos = Outside;
    FAILS(InvalidValue, cudaMemcpy3D(&Part));
  }
  FAILS(InvalidValue, cudaMemset3D(Volume, 0, {5, 5, 2}));
}

void directions() {
  int *Device = onDevice<int>(), *Pinned, Pageable = 1;
  OK(cudaMallocHost(&Pinned, 4));
  FAILS(InvalidValue, cudaMemcpy(&Pageable, Device, 4, In));
  FAILS(InvalidValue, cudaMemcpy(Device, &Pageable, 4, Out));
  FAILS(InvalidMemcpyDirection,
        cudaMemcpy(Device, Pinned, 4, cudaMemcpyKind(5)));
  FAILS(InvalidValue, cudaMemset(&Pageable, 0, 4));
  // CUDA knows where page-locked memory is, and goes by that.
  OK(cudaMemcpy(Pinned, Device, 4, In));
  EXPECT(*Pinned == 0);

  // Pageable memory has been read when the call returns.
  OK(cudaMemcpyAsync(Device, &Pageable, 4, In));
  Pageable = 2;
  EXPECT(result(Device) == 1);

  FAILS(InvalidValue, cudaFree(Pinned));
  FAILS(InvalidValue, cudaFreeHost(Device));
  OK(cudaFree(Device));
  FAILS(InvalidValue, cudaFree(Device));
}

void registration() {
  static int Table[64];
  OK(cudaHostRegister(Table, 64, 0));
  FAILS(HostMemoryAlreadyRegistered, cudaHostRegister(Table + 4, 64, 0));
  FAILS(InvalidValue, cudaFreeHost(Table));
  OK(cudaHostUnregister(Table));
  FAILS(HostMemoryNotRegistered, cudaHostUnregister(Table));
}

#if CUDART_VERSION >= 13000
#define ON_DEVICE(Ordinal) {cudaMemLocationTypeDevice, Ordinal}
#define PREFETCH(...) cudaMemPrefetchAsync(__VA_ARGS__, 0)
#else
#define ON_DEVICE(Ordinal) Ordinal
#define PREFETCH cudaMemPrefetchAsync
#endif

void managed() {
  int *Managed, *Device = onDevice<int>();
  OK(cudaMallocManaged(&Managed, 16));
  *Managed = 7;
  OK(cudaMemAdvise(Managed, 16, cudaMemAdviseSetReadMostly, ON_DEVICE(0)));
  OK(PREFETCH(Managed, 16, ON_DEVICE(0)));
  EXPECT(result(Managed) == 7);
  FAILS(InvalidValue, PREFETCH(Managed, 17, ON_DEVICE(0)));
  FAILS(InvalidValue, PREFETCH(Device, 4, ON_DEVICE(0)));
  FAILS(InvalidDevice, PREFETCH(Managed, 16, ON_DEVICE(99)));
  FAILS(InvalidValue,
        cudaMemAdvise(Device, 4, cudaMemAdviseSetReadMostly, ON_DEVICE(0)));
  FAILS(NotSupported, cudaFreeAsync(Managed, nullptr));
}

void pools() {
  cudaMemPool_t Pool;
  OK(cudaDeviceGetDefaultMemPool(&Pool, 0));
  auto Amount = [&](cudaMemPoolAttr Which) {
    unsigned long long Bytes = 1;
    OK(cudaDeviceSynchronize());
    OK(cudaMemPoolGetAttribute(Pool, Which, &Bytes));
    return Bytes;
  };
  void *Block;
  OK(cudaMallocAsync(&Block, 1024, nullptr));
  EXPECT(Amount(cudaMemPoolAttrUsedMemCurrent) == 1024);
  OK(cudaFreeAsync(Block, nullptr));
  EXPECT(Amount(cudaMemPoolAttrUsedMemCurrent) == 0);
  EXPECT(Amount(cudaMemPoolAttrUsedMemHigh) == 1024);
  FAILS(InvalidValue, cudaMemPoolDestroy(Pool));
}

int main() {
  planes();
  volumes();
  directions();
  registration();
  managed();
  pools();
}
