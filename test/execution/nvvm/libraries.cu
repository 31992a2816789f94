// CUDA's own libraries, compiled through libNVVM.
// RUN: %{build} -fplugin-arg-ferry-backend=nvvm %s -o %t
// RUN: %{run} FERRY_SIM_RACES=error %t %if gpu %{ tensor-cores %}
#include "expect.h"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

constexpr int Count = 1 << 20;
int Step = 7919;

void sortAndScan() {
  thrust::device_vector<int> Keys(Count);
  thrust::tabulate(Keys.begin(), Keys.end(),
                   [] __device__(unsigned I) { return I * Step % Count; });
  thrust::sort(Keys.begin(), Keys.end());
  EXPECT(Keys[1] == 1 && Keys[54321] == 54321 && Keys[Count - 1] == Count - 1);
  EXPECT(thrust::reduce(Keys.begin(), Keys.end(), 0L) ==
         Count * (Count - 1L) / 2);

  int *Sums = onDevice<int>(60000), *In = Keys.data().get();
  size_t Bytes = 0;
  OK(cub::DeviceScan::InclusiveSum(nullptr, Bytes, In, Sums, 60000));
  OK(cub::DeviceScan::InclusiveSum(onDevice<char>(Bytes), Bytes, In, Sums,
                                   60000));
  EXPECT(result(Sums + 59999) == 30000 * 59999);
}

__global__ void __launch_bounds__(128) together(int *Out) {
  namespace cg = cooperative_groups;
  __shared__ cub::BlockScan<int, 128>::TempStorage Room;
  int Before = 0;
  cub::BlockScan<int, 128>(Room).ExclusiveSum(threadIdx.x, Before);
  auto Tile = cg::tiled_partition<32>(cg::this_thread_block());
  int Sum = cg::reduce(Tile, Before, cg::plus<int>());
  if (Tile.thread_rank() == 0)
    cuda::atomic_ref<int, cuda::thread_scope_device>(Out[0]) += Sum;
  cg::this_grid().sync();
  if (threadIdx.x % 2)
    atomicMax(&Out[1], Out[0] + cg::coalesced_threads().size());
}

__global__ void narrow(float *Out, float X) {
  __half2 Pair = __hfma2(__float2half2_rn(X), __floats2half2_rn(2, 3),
                         __float2half2_rn(1));
  __nv_bfloat16 Brain = __float2bfloat16(X) * __float2bfloat16(4);
  *Out = __high2float(Pair) + __bfloat162float(Brain) +
         float(_Float16(X) * _Float16(X));
}

__global__ void multiply(float *Out) {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) __half Matrix[256];
  for (int I = threadIdx.x; I < 256; I += 32)
    Matrix[I] = __float2half(I / 16 + I % 16);
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, __half, row_major> A;
  fragment<matrix_b, 16, 16, 16, __half, row_major> B;
  fragment<accumulator, 16, 16, 16, float> C;
  load_matrix_sync(A, Matrix, 16);
  load_matrix_sync(B, Matrix, 16);
  fill_fragment(C, 1);
  mma_sync(C, A, B, C);
  store_matrix_sync(Out, C, 16, mem_row_major);
}

int main(int Words, char **) {
  sortAndScan();
  int *Totals = onDevice<int>(2);
  void *Arguments[] = {&Totals};
  OK(cudaLaunchCooperativeKernel(together, 4, 128, Arguments));
  EXPECT(result(Totals + 1) == 4 * (128 * 127 * 126 / 6) + 16);

  float *Out = onDevice<float>(256), Product = 1;
  narrow<<<1, 1>>>(Out, 1.5f);
  EXPECT(result(Out) == 5.5f + 6 + 2.25f);
  const bool HasTensorCores = Words > 1;
  if (!HasTensorCores)
    return 0;
  multiply<<<1, 32>>>(Out);
  for (int K = 0; K < 16; ++K)
    Product += (2 + K) * (K + 3);
  EXPECT(result(Out + 2 * 16 + 3) == Product);
}
