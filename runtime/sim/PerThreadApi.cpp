//===- PerThreadApi.cpp - The API with a per-thread default stream --------===//

#include "runtime/sim/Streams.h"

using ferry::sim::perThread;
using Stream = cudaStream_t;

// TransferApi.cpp has the variants of copies and fills.
#define FERRY_PTSZ(Name, Parameters, ...)                                      \
  FERRY_SIM_API cudaError_t Name##_ptsz Parameters { return Name(__VA_ARGS__); }

// clang-format off
FERRY_PTSZ(cudaLaunchKernel, (const void *K, dim3 G, dim3 B, void **A, size_t M, Stream S), K, G, B, A, M, perThread(S))
FERRY_PTSZ(cudaLaunchCooperativeKernel, (const void *K, dim3 G, dim3 B, void **A, size_t M, Stream S), K, G, B, A, M, perThread(S))
FERRY_PTSZ(cudaLaunchHostFunc, (Stream S, cudaHostFn_t F, void *D), perThread(S), F, D)
FERRY_PTSZ(cudaMallocAsync, (void **P, size_t N, Stream S), P, N, perThread(S))
FERRY_PTSZ(cudaFreeAsync, (void *P, Stream S), P, perThread(S))
FERRY_PTSZ(cudaStreamSynchronize, (Stream S), perThread(S))
FERRY_PTSZ(cudaStreamQuery, (Stream S), perThread(S))
FERRY_PTSZ(cudaStreamWaitEvent, (Stream S, cudaEvent_t E, unsigned F), perThread(S), E, F)
FERRY_PTSZ(cudaStreamBeginCapture, (Stream S, cudaStreamCaptureMode M), perThread(S), M)
FERRY_PTSZ(cudaStreamEndCapture, (Stream S, cudaGraph_t *G), perThread(S), G)
FERRY_PTSZ(cudaEventRecord, (cudaEvent_t E, Stream S), E, perThread(S))
FERRY_PTSZ(cudaGraphLaunch, (cudaGraphExec_t G, Stream S), G, perThread(S))
FERRY_PTSZ(cudaGraphUpload, (cudaGraphExec_t G, Stream S), G, perThread(S))
FERRY_PTSZ(cudaEventRecordWithFlags, (cudaEvent_t E, Stream S, unsigned F), E, perThread(S), F)
FERRY_PTSZ(cudaMallocFromPoolAsync, (void **P, size_t N, cudaMemPool_t M, Stream S), P, N, M, perThread(S))
FERRY_PTSZ(cudaStreamAddCallback, (Stream S, cudaStreamCallback_t C, void *D, unsigned F), perThread(S), C, D, F)
FERRY_PTSZ(cudaStreamAttachMemAsync, (Stream S, void *P, size_t N, unsigned F), perThread(S), P, N, F)
FERRY_PTSZ(cudaStreamGetAttribute, (Stream S, cudaStreamAttrID A, cudaStreamAttrValue *V), perThread(S), A, V)
FERRY_PTSZ(cudaStreamSetAttribute, (Stream S, cudaStreamAttrID A, const cudaStreamAttrValue *V), perThread(S), A, V)
FERRY_PTSZ(cudaStreamCopyAttributes, (Stream T, Stream F), perThread(T), perThread(F))
FERRY_PTSZ(cudaStreamGetFlags, (Stream S, unsigned *F), perThread(S), F)
FERRY_PTSZ(cudaStreamGetId, (Stream S, unsigned long long *I), perThread(S), I)
FERRY_PTSZ(cudaStreamGetPriority, (Stream S, int *P), perThread(S), P)
FERRY_PTSZ(cudaStreamIsCapturing, (Stream S, cudaStreamCaptureStatus *C), perThread(S), C)
#if CUDART_VERSION >= 12080
FERRY_PTSZ(cudaStreamGetDevice, (Stream S, int *D), perThread(S), D)
#endif
#if CUDART_VERSION >= 13000
FERRY_PTSZ(cudaMemPrefetchAsync, (const void *P, size_t N, cudaMemLocation L, unsigned F, Stream S), P, N, L, F, perThread(S))
FERRY_PTSZ(cudaStreamGetCaptureInfo, (Stream S, cudaStreamCaptureStatus *C, unsigned long long *I, cudaGraph_t *G, const cudaGraphNode_t **D, const cudaGraphEdgeData **E, size_t *N), perThread(S), C, I, G, D, E, N)
FERRY_PTSZ(cudaStreamUpdateCaptureDependencies, (Stream S, cudaGraphNode_t *D, const cudaGraphEdgeData *E, size_t N, unsigned F), perThread(S), D, E, N, F)
#else
FERRY_PTSZ(cudaMemPrefetchAsync, (const void *P, size_t N, int D, Stream S), P, N, D, perThread(S))
FERRY_PTSZ(cudaMemPrefetchAsync_v2, (const void *P, size_t N, cudaMemLocation L, unsigned F, Stream S), P, N, L, F, perThread(S))
FERRY_PTSZ(cudaStreamGetCaptureInfo_v2, (Stream S, cudaStreamCaptureStatus *C, unsigned long long *I, cudaGraph_t *G, const cudaGraphNode_t **D, size_t *N), perThread(S), C, I, G, D, N)
FERRY_PTSZ(cudaStreamUpdateCaptureDependencies, (Stream S, cudaGraphNode_t *D, size_t N, unsigned F), perThread(S), D, N, F)
#endif
// clang-format on

FERRY_SIM_API cudaError_t cudaLaunchKernelExC_ptsz(
    const cudaLaunchConfig_t *Given, const void *Kernel, void **Arguments) {
  cudaLaunchConfig_t How = *Given;
  How.stream = perThread(How.stream);
  return cudaLaunchKernelExC(&How, Kernel, Arguments);
}
