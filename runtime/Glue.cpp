//===- Glue.cpp - The part of libferry_rt that is linked statically -------===//

#include "runtime/Cuda.h"

extern "C" __attribute__((weak, visibility("default"))) void
ferry_sim_mark_read_only(const void *);

static cudaError_t contextId(unsigned long long *Id) {
  using GetId = int (*)(void *Context, unsigned long long *);
  static const auto FromDriver = [] {
    void *Found = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion("cuCtxGetId", &Found, 12000,
                                     cudaEnableDefault, nullptr);
#else
    cudaGetDriverEntryPoint("cuCtxGetId", &Found, cudaEnableDefault, nullptr);
#endif
    return reinterpret_cast<GetId>(Found);
  }();
  if (!FromDriver)
    return cudaErrorInsufficientDriver;
  if (!FromDriver(nullptr, Id))
    return cudaSuccess;
  // This thread has no context yet.
  int Device = 0;
  FERRY_TRY(cudaGetDevice(&Device));
  FERRY_TRY(cudaSetDevice(Device));
  return static_cast<cudaError_t>(FromDriver(nullptr, Id));
}

static cudaError_t capturedGraph(cudaStream_t Stream, cudaGraph_t *Graph) {
  cudaStreamCaptureStatus Status;
  return cudaStreamGetCaptureInfo(Stream, &Status, nullptr, Graph);
}

#if CUDART_VERSION >= 12080
static constexpr auto StreamGetDevice = cudaStreamGetDevice;
#else
static constexpr std::nullptr_t StreamGetDevice = nullptr;
#endif

#define FERRY_ADDRESS(Name) cuda##Name,
static constexpr ferry::rt::Cuda Api = {sizeof Api,
                                        contextId,
                                        capturedGraph,
                                        ferry_sim_mark_read_only,
                                        FERRY_CUDA_FUNCTIONS(FERRY_ADDRESS)
                                            cudaRuntimeGetVersion,
                                        cudaSetDevice,
                                        StreamGetDevice};

extern "C" void ferry_register__link_with_libferry_rt(
    const ferry::format::ModuleRecord *Module) {
  ferry_add_module(Module, &Api);
}

extern "C" void ferry_unregister__link_with_libferry_rt(
    const ferry::format::ModuleRecord *Module) {
  ferry_remove_module(Module);
}
