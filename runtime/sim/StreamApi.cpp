//===- StreamApi.cpp - Streams and host functions -------------------------===//

#include "runtime/sim/Capture.h"
#include "runtime/sim/IdleHost.h"

#include <algorithm>

using namespace ferry::sim;

/// A priority is only remembered, because CUDA promises no order for it.
static constexpr int LeastPriority = 0, GreatestPriority = -5;

FERRY_SIM_API cudaError_t cudaDeviceGetStreamPriorityRange(int *Least,
                                                           int *Greatest) {
  return api([&] {
    answerIfAsked(Least, LeastPriority);
    answerIfAsked(Greatest, GreatestPriority);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *Out,
                                                       unsigned Flags,
                                                       int Priority) {
  return api([&] {
    FERRY_SIM_TRY(require(Out && Flags <= cudaStreamNonBlocking));
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    *Out = createStream(Flags != cudaStreamNonBlocking);
    (*Out)->Priority = std::clamp(Priority, GreatestPriority, LeastPriority);
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Out,
                                                    unsigned Flags) {
  return cudaStreamCreateWithPriority(Out, Flags, 0);
}
FERRY_SIM_API cudaError_t cudaStreamCreate(cudaStream_t *Out) {
  return cudaStreamCreateWithFlags(Out, 0);
}

FERRY_SIM_API cudaError_t cudaStreamDestroy(cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    if (&Stream != Handle)
      return cudaErrorInvalidResourceHandle;
    destroyStream(&Stream);
    return cudaSuccess;
  });
}

/// As withStream(), for a call that is refused while the stream is captured.
static cudaError_t
withUncaptured(cudaStream_t Handle,
               llvm::function_ref<cudaError_t(CUstream_st &)> Body) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(forbidCaptureOf(Stream));
    return Body(Stream);
  });
}

FERRY_SIM_API cudaError_t cudaStreamSynchronize(cudaStream_t Handle) {
  return withUncaptured(Handle, [&](CUstream_st &) {
    FERRY_SIM_TRY(forbidUnsafeCall());
    return finishStream(Handle);
  });
}

FERRY_SIM_API cudaError_t cudaStreamQuery(cudaStream_t Handle) {
  return withUncaptured(Handle, [](CUstream_st &Stream) {
    FERRY_SIM_TRY(forbidUnsafeCall());
    return query(Stream.Last);
  });
}

#if CUDART_VERSION >= 12080
FERRY_SIM_API cudaError_t cudaStreamGetDevice(cudaStream_t Handle, int *Out) {
  return withUncaptured(
      Handle, [&](CUstream_st &Stream) { return answer(Out, Stream.Device); });
}
#endif

FERRY_SIM_API cudaError_t cudaStreamGetId(cudaStream_t Handle,
                                          unsigned long long *Out) {
  return withUncaptured(
      Handle, [&](CUstream_st &Stream) { return answer(Out, Stream.Id); });
}

FERRY_SIM_API cudaError_t cudaStreamGetFlags(cudaStream_t Handle,
                                             unsigned *Out) {
  return withUncaptured(Handle, [&](CUstream_st &Stream) {
    return answer(Out, Stream.Blocking ? 0 : cudaStreamNonBlocking);
  });
}

FERRY_SIM_API cudaError_t cudaStreamGetPriority(cudaStream_t Handle, int *Out) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(checkCapturable(Stream));
    return answer(Out, Stream.Priority);
  });
}

FERRY_SIM_API cudaError_t
cudaStreamSetAttribute(cudaStream_t Handle, cudaStreamAttrID Which,
                       const cudaStreamAttrValue *Value) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(Value));
    if (Which == cudaLaunchAttributePriority)
      Stream.Priority =
          std::clamp(Value->priority, GreatestPriority, LeastPriority);
    else
      Stream.Attributes[Which] = *Value;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamGetAttribute(cudaStream_t Handle,
                                                 cudaStreamAttrID Which,
                                                 cudaStreamAttrValue *Out) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(answer(Out, Stream.Attributes[Which]));
    if (Which == cudaLaunchAttributePriority)
      Out->priority = Stream.Priority;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamCopyAttributes(cudaStream_t To,
                                                   cudaStream_t From) {
  return withStream(To, [&](CUstream_st &Copy) {
    return withStream(From, [&](CUstream_st &Original) {
      Copy.Priority = Original.Priority;
      Copy.Attributes = Original.Attributes;
      return cudaSuccess;
    });
  });
}

FERRY_SIM_API cudaError_t cudaLaunchHostFunc(cudaStream_t Handle,
                                             cudaHostFn_t Function,
                                             void *Data) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    cudaGraphNodeParams Given = {};
    Given.type = cudaGraphNodeTypeHost;
    Given.host = {Function, Data};
    Operation Made;
    FERRY_SIM_TRY(makeOperation(Given, Made));
    FERRY_SIM_TRY(enqueue(Handle, std::move(Made)));
    if (!Stream.Captured.Of)
      runOnceIdle(Stream.Last);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamAddCallback(cudaStream_t Handle,
                                                cudaStreamCallback_t Function,
                                                void *Data, unsigned Flags) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(Function && !Flags));
    FERRY_SIM_TRY(enqueueUncaptured(
        Handle, [Handle, Function, Data, Device = Stream.Device] {
          runHostFunction(
              [&] { Function(Handle, machine().Devices[Device].Fault, Data); });
        }));
    Stream.Last->DespiteFault = true;
    runOnceIdle(Stream.Last);
    return cudaSuccess;
  });
}
