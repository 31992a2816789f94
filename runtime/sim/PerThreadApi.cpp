//===- PerThreadApi.cpp - The API with a per-thread default stream --------===//

#include "runtime/sim/Streams.h"

using ferry::sim::perThread;
using Stream = cudaStream_t;
using Kind = cudaMemcpyKind;

static cudaError_t thenWait(cudaError_t Error) {
  return Error ? Error : cudaStreamSynchronize(cudaStreamPerThread);
}

#define FERRY_PTSZ(Name, Parameters, ...)                                      \
  FERRY_SIM_API cudaError_t Name##_ptsz Parameters { return Name(__VA_ARGS__); }
#define FERRY_PTDS(Name, Parameters, ...)                                      \
  FERRY_SIM_API cudaError_t Name##_ptds Parameters {                           \
    return thenWait(Name##Async(__VA_ARGS__, cudaStreamPerThread));            \
  }

// clang-format off
FERRY_PTSZ(cudaLaunchKernel, (const void *K, dim3 G, dim3 B, void **A, size_t M, Stream S), K, G, B, A, M, perThread(S))
FERRY_PTSZ(cudaLaunchCooperativeKernel, (const void *K, dim3 G, dim3 B, void **A, size_t M, Stream S), K, G, B, A, M, perThread(S))
FERRY_PTSZ(cudaLaunchHostFunc, (Stream S, cudaHostFn_t F, void *D), perThread(S), F, D)
FERRY_PTSZ(cudaMallocAsync, (void **P, size_t N, Stream S), P, N, perThread(S))
FERRY_PTSZ(cudaFreeAsync, (void *P, Stream S), P, perThread(S))
FERRY_PTSZ(cudaMemcpyAsync, (void *T, const void *F, size_t N, Kind K, Stream S), T, F, N, K, perThread(S))
FERRY_PTSZ(cudaMemcpyToSymbolAsync, (const void *T, const void *F, size_t N, size_t O, Kind K, Stream S), T, F, N, O, K, perThread(S))
FERRY_PTSZ(cudaMemcpyFromSymbolAsync, (void *T, const void *F, size_t N, size_t O, Kind K, Stream S), T, F, N, O, K, perThread(S))
FERRY_PTSZ(cudaMemsetAsync, (void *T, int V, size_t N, Stream S), T, V, N, perThread(S))
FERRY_PTSZ(cudaStreamSynchronize, (Stream S), perThread(S))
FERRY_PTSZ(cudaStreamQuery, (Stream S), perThread(S))
FERRY_PTSZ(cudaStreamWaitEvent, (Stream S, cudaEvent_t E, unsigned F), perThread(S), E, F)
FERRY_PTSZ(cudaStreamBeginCapture, (Stream S, cudaStreamCaptureMode M), perThread(S), M)
FERRY_PTSZ(cudaStreamEndCapture, (Stream S, cudaGraph_t *G), perThread(S), G)
FERRY_PTSZ(cudaEventRecord, (cudaEvent_t E, Stream S), E, perThread(S))
FERRY_PTSZ(cudaGraphLaunch, (cudaGraphExec_t G, Stream S), G, perThread(S))
FERRY_PTDS(cudaMemcpy, (void *T, const void *F, size_t N, Kind K), T, F, N, K)
FERRY_PTDS(cudaMemcpyToSymbol, (const void *T, const void *F, size_t N, size_t O, Kind K), T, F, N, O, K)
FERRY_PTDS(cudaMemcpyFromSymbol, (void *T, const void *F, size_t N, size_t O, Kind K), T, F, N, O, K)
FERRY_PTDS(cudaMemset, (void *T, int V, size_t N), T, V, N)
// clang-format on

FERRY_SIM_API cudaError_t cudaLaunchKernelExC_ptsz(
    const cudaLaunchConfig_t *Given, const void *Kernel, void **Arguments) {
  cudaLaunchConfig_t How = *Given;
  How.stream = perThread(How.stream);
  return cudaLaunchKernelExC(&How, Kernel, Arguments);
}
