// Barriers, warp operations and blocks that wait for each other. The simulator
// and a GPU must agree on all of this, and none of it is a race.
// RUN: %{build} %s -o %t
// RUN: %{run} FERRY_SIM_RACES=error %t
#include "expect.h"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

/// One warp produces and two consume, through barriers 1 and 2.
__global__ void pipeline(int *Out) {
  __shared__ int Slot[32];
  int Lane = threadIdx.x % 32, Sum = 0;
  for (int Round = 1; Round <= 3; ++Round) {
    if (threadIdx.x < 32) {
      Slot[Lane] = Round * Lane;
      asm volatile("bar.arrive 1, 96;" ::: "memory");
      asm volatile("bar.sync 2, 96;" ::: "memory");
    } else if (threadIdx.x < 96) {
      asm volatile("bar.sync 1, 96;" ::: "memory");
      Sum += Slot[31 - Lane];
      asm volatile("bar.arrive 2, 96;" ::: "memory");
    }
  }
  Out[threadIdx.x] = Sum + 1000 * __syncthreads_count(threadIdx.x % 2);
}

__global__ void leaveEarly(int *Out) {
  __shared__ int Seen[40];
  if (threadIdx.x >= 40)
    return;
  Seen[threadIdx.x] = threadIdx.x;
  __syncthreads();
  Out[threadIdx.x] = Seen[39 - threadIdx.x];
}

__global__ void lanes(int *Out) {
  int Lane = threadIdx.x, Same = 0, Differ = 1;
  unsigned Half = Lane < 16 ? 0xffff : 0xffff0000;
  Out[Lane] = __reduce_add_sync(Half, Lane);
  Out[32 + Lane] = __reduce_min_sync(~0U, Lane - 5) +
                   100 * __reduce_min_sync(~0U, unsigned(Lane - 5) | 2);
  Out[64 + Lane] = __match_any_sync(~0U, Lane / 8);
  Out[96 + Lane] = __match_all_sync(Half, Lane / 16, &Same) +
                   __match_all_sync(~0U, Lane, &Differ) + Same + Differ;
}

/// The lanes of a warp take volatile steps together, and reconverge.
__device__ int sumOfWarp(volatile int *Part, int Value) {
  int Lane = threadIdx.x;
  Part[Lane] = Value;
#pragma nounroll
  for (int Step = 1; Step < 32; Step *= 2)
    if (Lane >= Step)
      Part[Lane] += Part[Lane - Step];
  return Part[31];
}
__global__ void lockStep(int *Out) {
  __shared__ int Part[32];
  int Total = 0;
  for (int Row = 0; Row < 2000; ++Row)
    Total += sumOfWarp(Part, threadIdx.x + Row);
  Out[threadIdx.x] = Total;
}

/// They can still wait for each other.
__global__ void waitInWarp(int *Out) {
  __shared__ volatile int Turn;
  Turn = 0;
  __syncthreads();
  if (!threadIdx.x)
    while (!Turn)
      __nanosleep(20);
  else if (threadIdx.x == 9)
    Turn = 5;
  Out[threadIdx.x] = Turn;
}

__global__ void spaces(int *Out) {
  __shared__ int InBlock;
  int Own = 0;
  const int *volatile Pointers[] = {Out, &InBlock, &Own};
  for (int I = 0; I < 3; ++I)
    Out[I] = __isGlobal(Pointers[I]) + 2 * __isShared(Pointers[I]) +
             4 * __isLocal(Pointers[I]);
}

__global__ void wrapAround(unsigned *Out) {
  atomicInc_system(Out, 4), atomicDec_block(Out + 1, 4);
}

/// Each round, a block takes over the value of the next one.
__global__ void rotate(int *Values) {
  __shared__ int Taken;
  cg::grid_group Grid = cg::this_grid();
  if (!threadIdx.x)
    Values[blockIdx.x] = blockIdx.x;
  for (int Round = 0; Round < 3; ++Round) {
    Grid.sync();
    if (threadIdx.x == 1)
      Taken = Values[(blockIdx.x + 1) % gridDim.x];
    Grid.sync();
    if (!threadIdx.x)
      Values[blockIdx.x] = Taken;
  }
}

__global__ void largeTiles(int *Out) {
  auto Tile = cg::tiled_partition<64>(cg::this_thread_block());
  Out[threadIdx.x] = cg::reduce(Tile, int(threadIdx.x), cg::plus<int>());
}

/// The first block waits for the last, with a barrier in its loop.
[[ferry::writeback]] int Message, Received;
__global__ void handOver(volatile int *Flag) {
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 5) {
    Message = 42;
    __threadfence();
    *Flag = 1;
  }
  if (blockIdx.x)
    return;
  while (!__syncthreads_or(!threadIdx.x && *Flag))
    ;
  __threadfence();
  if (threadIdx.x == 7)
    Received = Message;
}

/// The call keeps the plain read in the loop.
[[gnu::noinline]] __device__ void forget() { asm volatile("" ::: "memory"); }
__global__ void waitPlainly(int *Flag) {
  if (threadIdx.x == 32)
    *Flag = 1;
  while (!threadIdx.x && !*Flag)
    forget();
}

int main() {
  // Without optimization, cooperative groups recurse.
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 8 << 10));
  int *Out = onDevice<int>(128);
  pipeline<<<1, 128>>>(Out);
  EXPECT(result(Out + 33) == 64180 && result(Out + 127) == 64000);
  leaveEarly<<<1, 128>>>(Out);
  EXPECT(result(Out + 1) == 38);
  lanes<<<1, 32>>>(Out);
  EXPECT(result(Out) == 120 && result(Out + 31) == 376);
  EXPECT(result(Out + 32) == 195 && result(Out + 64 + 9) == 0xff00);
  EXPECT(result(Out + 96) == 0x10000);
  lockStep<<<1, 32>>>(Out);
  EXPECT(result(Out) == 2000 * 496 + 32 * 1999000);
  waitInWarp<<<1, 32>>>(Out);
  EXPECT(result(Out) == 5);
  spaces<<<1, 1>>>(Out);
  EXPECT(result(Out) == 1 && result(Out + 1) == 2 && result(Out + 2) == 4);
  unsigned *Counters = onDevice<unsigned>(2);
  wrapAround<<<1, 7>>>(Counters);
  EXPECT(result(Counters) == 2 && result(Counters + 1) == 3);
  largeTiles<<<2, 128>>>(Out);
  EXPECT(result(Out + 3) == 2016 && result(Out + 100) == 6112);
  waitPlainly<<<1, 64>>>(onDevice<int>());
  OK(cudaDeviceSynchronize());
  handOver<<<10, 64>>>(onDevice<int>());
  EXPECT(Received == 42);

  void *Arguments[] = {&Out};
  OK(cudaLaunchCooperativeKernel(rotate, 24, 256, Arguments));
  EXPECT(result(Out) == 3 && result(Out + 22) == 1);
  int Each = 0, Multiprocessors = 0;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Each, rotate, 256, 0));
  OK(cudaDeviceGetAttribute(&Multiprocessors, cudaDevAttrMultiProcessorCount,
                            0));
  EXPECT(cudaLaunchCooperativeKernel(rotate, Each * Multiprocessors + 1, 256,
                                     Arguments) ==
         cudaErrorCooperativeLaunchTooLarge);
}
