// RUN: %{build} %s -o %t
// RUN: %{run} %t
// libcu++'s atomics, barriers and pipelines, which are inline PTX.
#include "Inputs/require.h"

#include <cuda/atomic>
// The <cuda/barrier> of CUDA 12.2 has a syntax error that only Clang sees.
#define HAS_BARRIERS (CUDART_VERSION >= 12090)
#if HAS_BARRIERS
#include <cuda/barrier>
#include <cuda/pipeline>
#endif

constexpr int Threads = 64, Rounds = 4;

struct Totals {
  int Sum, Least, Lock, Guarded;
  unsigned long long Bits;
  float Single;
  double Double;
};

template <cuda::thread_scope Scope>
__host__ __device__ void contribute(Totals &To, int T) {
  using namespace cuda;
  atomic_ref<int, Scope>(To.Sum).fetch_sub(T, memory_order_relaxed);
  atomic_ref<int, Scope>(To.Least).fetch_min(10 - T);
  atomic_ref<unsigned long long, Scope>(To.Bits).fetch_xor(
      3ULL << T, memory_order_acq_rel);
  atomic_ref<float, Scope>(To.Single).fetch_add(0.5f * T);
  atomic_ref<double, Scope>(To.Double).fetch_add(0.25 * T,
                                                 memory_order_release);
  // A GPU can hang if the lanes of one warp compete for the lock.
  if (T % 32 != 5)
    return;
  atomic_ref<int, Scope> Lock(To.Lock);
  for (int Free = 0;
       !Lock.compare_exchange_weak(Free, 1, memory_order_acquire);)
    Free = 0;
  To.Guarded += T;
  Lock.store(0, memory_order_release);
}

__global__ void atomics(Totals *Out) {
  __shared__ Totals Shared;
  if (threadIdx.x == 0)
    Shared = {};
  __syncthreads();
  contribute<cuda::thread_scope_block>(Shared, threadIdx.x);
  contribute<cuda::thread_scope_device>(Out[0], threadIdx.x);
  contribute<cuda::thread_scope_system>(Out[1], threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0)
    Out[2] = Shared;
}

#if HAS_BARRIERS
/// Each round, one thread copies a tile and all read it.
__global__ void barrier(const int *In) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ __align__(16) int Tile[Threads];
  __shared__ __align__(8) char Room[sizeof(Barrier)];
  Barrier &Gate = *reinterpret_cast<Barrier *>(Room);
  int T = threadIdx.x;
  if (T == 0) {
    init(&Gate, Threads);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  for (int Round = 0; Round < Rounds; ++Round, In += Threads) {
    if (Round % 2)
      cuda::memcpy_async(Tile + T, In + T, sizeof(int), Gate);
    else if (T == Round)
      cuda::memcpy_async(Tile, In, cuda::aligned_size_t<16>(sizeof Tile), Gate);
    Gate.arrive_and_wait();
    REQUIRE(Tile[Threads - 1 - T] == In[Threads - 1 - T]);
    Gate.wait(Gate.arrive());
  }
}

__global__ void pipeline(const int *In) {
  __shared__ int Stages[2][Threads];
  auto Pipe = cuda::make_pipeline();
  int T = threadIdx.x;
  for (int Round = 0; Round <= Rounds; ++Round) {
    if (Round < Rounds) {
      Pipe.producer_acquire();
      cuda::memcpy_async(&Stages[Round % 2][T], In + Round * Threads + T,
                         sizeof(int), Pipe);
      Pipe.producer_commit();
    }
    if (Round > 0) {
      Pipe.consumer_wait();
      REQUIRE(Stages[(Round - 1) % 2][T] == In[(Round - 1) * Threads + T]);
      Pipe.consumer_release();
    }
  }
}
#endif

int main() {
  Totals *Out = onDevice<Totals>(3), Wanted = {};
  atomics<<<1, Threads>>>(Out);
  for (int T = 0; T < Threads; ++T)
    contribute<cuda::thread_scope_system>(Wanted, T);
  for (int I = 0; I < 3; ++I) {
    Totals Got = result(Out + I);
    EXPECT(Got.Sum == Wanted.Sum && Got.Least == Wanted.Least &&
           Got.Guarded == Wanted.Guarded);
    EXPECT(Got.Bits == Wanted.Bits && Got.Single == Wanted.Single &&
           Got.Double == Wanted.Double);
  }

#if HAS_BARRIERS
  int Squares[Rounds * Threads], *In = onDevice<int>(Rounds * Threads);
  for (int I = 0; I < Rounds * Threads; ++I)
    Squares[I] = I * I + 1;
  OK(cudaMemcpy(In, Squares, sizeof Squares, cudaMemcpyHostToDevice));
  barrier<<<1, Threads>>>(In);
  pipeline<<<1, Threads>>>(In);
#endif
  return failures();
}
