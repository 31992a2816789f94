//===- CudaApi.h - The program's CUDA runtime -------------------*- C++ -*-===//
//
// libferry_rt is a shared library, so that a process has one of it. But the
// CUDA runtime is often linked statically, into each library, with hidden
// symbols. So each file that registers its kernels hands over the functions
// that it sees.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_SUPPORT_CUDAAPI_H
#define FERRY_RUNTIME_SUPPORT_CUDAAPI_H

#include "runtime/format/CarriedBytes.h"
#include "runtime/format/Registration.h"

#include <cuda_runtime_api.h>

#define FERRY_EXPORT extern "C" __attribute__((visibility("default")))

/// Returns the error of a call that fails.
#define FERRY_TRY(Call)                                                        \
  do {                                                                         \
    if (cudaError_t Failure = (Call))                                          \
      return Failure;                                                          \
  } while (false)

#define FERRY_CUDA_FUNCTIONS(X)                                                \
  X(DeviceGetAttribute)                                                        \
  X(DeviceGetLimit)                                                            \
  X(DeviceSetLimit)                                                            \
  X(DeviceSynchronize)                                                         \
  X(EventCreateWithFlags)                                                      \
  X(EventDestroy)                                                              \
  X(EventQuery)                                                                \
  X(EventRecord)                                                               \
  X(EventSynchronize)                                                          \
  X(Free)                                                                      \
  X(FreeAsync)                                                                 \
  X(FuncGetAttributes)                                                         \
  X(GetDevice)                                                                 \
  X(GraphRetainUserObject)                                                     \
  X(HostAlloc)                                                                 \
  X(Malloc)                                                                    \
  X(MallocFromPoolAsync)                                                       \
  X(MemPoolCreate)                                                             \
  X(MemPoolSetAttribute)                                                       \
  X(MemcpyAsync)                                                               \
  X(PointerGetAttributes)                                                      \
  X(StreamCreateWithFlags)                                                     \
  X(StreamGetId)                                                               \
  X(StreamIsCapturing)                                                         \
  X(StreamSynchronize)                                                         \
  X(ThreadExchangeStreamCaptureMode)                                           \
  X(UserObjectCreate)                                                          \
  X(UserObjectRelease)

/// Those that were added to the table later.
#define FERRY_LATER_CUDA_FUNCTIONS(X)                                          \
  X(FuncSetAttribute)                                                          \
  X(GraphNodeFindInClone)                                                      \
  X(GraphReleaseUserObject)                                                    \
  X(GraphUpload)                                                               \
  X(HostRegister)                                                              \
  X(LaunchHostFunc) X(LaunchKernel) X(MemGetInfo) X(StreamDestroy)

/// Those that resident data needs, which come last.
#define FERRY_RESIDENT_CUDA_FUNCTIONS(X)                                       \
  X(GetErrorName)                                                              \
  X(GetLastError) X(MemPoolTrimTo) X(MemsetAsync) X(StreamWaitEvent)

namespace ferry::rt {

using format::CarriedBytes;

/// Programs hold this table, so it may only grow, at its end.
struct Cuda {
  size_t TableSize;
  /// A number for the current context, which a device reset changes.
  cudaError_t (*ContextId)(unsigned long long *);
  /// The graph that a stream is being captured into.
  cudaError_t (*CapturedGraph)(cudaStream_t, cudaGraph_t *);
  /// Null on a GPU. The simulator then traps a kernel's write to the
  /// allocation. It is for programs whose table lacks DescribeBuffer.
  void (*MarkReadOnly)(const void *);
#define FERRY_MEMBER(Name) decltype(&cuda##Name) Name;
  FERRY_CUDA_FUNCTIONS(FERRY_MEMBER)

  // The table of a program that was linked earlier may lack these.
  decltype(&cudaRuntimeGetVersion) RuntimeGetVersion;
  decltype(&cudaSetDevice) SetDevice;
  /// Null before CUDA 12.8.
  cudaError_t (*StreamGetDevice)(cudaStream_t, int *);
  /// Null on a GPU. Tells the simulator which bytes of a buffer are copies of
  /// host data, in order. It traps a kernel's access to any others.
  void (*DescribeBuffer)(const void *Buffer, const CarriedBytes *,
                         size_t Count);
  /// The same for the parameter that this thread's next launch takes from the
  /// host address \p Argument.
  void (*DescribeParameter)(const void *Argument, const CarriedBytes *,
                            size_t Count);
  /// The node that was last captured from a stream, or null.
  cudaError_t (*CapturedNode)(cudaStream_t, cudaGraphNode_t *);
  FERRY_LATER_CUDA_FUNCTIONS(FERRY_MEMBER)
  FERRY_RESIDENT_CUDA_FUNCTIONS(FERRY_MEMBER)
#undef FERRY_MEMBER

  /// Whether \p Member of this table is there, and is not null.
  template <class Function> bool has(const Function &Member) const {
    return reinterpret_cast<const char *>(&Member) <
               reinterpret_cast<const char *>(this) + TableSize &&
           Member;
  }
};

/// The table format::VariantApiSymbol. Programs hold it too.
struct VariantApi {
  void **(*RegisterFatBinary)(void *Wrapper);
  void (*RegisterFatBinaryEnd)(void **Module);
  void (*UnregisterFatBinary)(void **Module);
  void (*RegisterFunction)(void **Module, const void *Handle, const char *,
                           const char *Symbol, int, void *, void *, void *,
                           void *, int *);
  void (*RegisterVar)(void **Module, const void *Handle, const char *,
                      const char *Symbol, int, size_t Size, int IsConstant,
                      int);
  decltype(&cudaGetSymbolAddress) GetSymbolAddress;
  decltype(&cudaFuncSetCacheConfig) FuncSetCacheConfig;
};

/// Gives the name of the function in CUDA's runtime for each member, in order.
#define FERRY_VARIANT_FUNCTIONS(X)                                             \
  X(RegisterFatBinary, __cudaRegisterFatBinary)                                \
  X(RegisterFatBinaryEnd, __cudaRegisterFatBinaryEnd)                          \
  X(UnregisterFatBinary, __cudaUnregisterFatBinary)                            \
  X(RegisterFunction, __cudaRegisterFunction)                                  \
  X(RegisterVar, __cudaRegisterVar)                                            \
  X(GetSymbolAddress, cudaGetSymbolAddress)                                    \
  X(FuncSetCacheConfig, cudaFuncSetCacheConfig)

/// Lets this thread allocate and wait while a stream is being captured.
class RelaxedCapture {
public:
  explicit RelaxedCapture(const Cuda &Api) : Api(Api) { exchange(); }
  ~RelaxedCapture() { exchange(); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;

private:
  void exchange() { Api.ThreadExchangeStreamCaptureMode(&Mode); }
  const Cuda &Api;
  cudaStreamCaptureMode Mode = cudaStreamCaptureModeRelaxed;
};

} // namespace ferry::rt

FERRY_EXPORT void ferry_add_module(const ferry::format::ModuleRecord *Module,
                                   const ferry::rt::Cuda *Api);
FERRY_EXPORT void
ferry_remove_module(const ferry::format::ModuleRecord *Module);

#endif // FERRY_RUNTIME_SUPPORT_CUDAAPI_H
