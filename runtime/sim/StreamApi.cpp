//===- StreamApi.cpp - Streams and events ---------------------------------===//

#include "runtime/sim/Streams.h"

#include <chrono>

using namespace ferry::sim;
using Clock = std::chrono::steady_clock;

struct CUevent_st {
  std::shared_ptr<Work> Recorded;
  std::shared_ptr<Clock::time_point> Time;
  CUgraph_st *Capture = nullptr;
};

static cudaError_t
withStream(cudaStream_t Handle,
           llvm::function_ref<cudaError_t(CUstream_st &)> Body) {
  return api([&] {
    CUstream_st *Stream = findStream(Handle);
    return Stream ? Body(*Stream) : cudaErrorInvalidResourceHandle;
  });
}

FERRY_SIM_API cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Out,
                                                    unsigned Flags) {
  return api([&] {
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    *Out = createStream(!(Flags & cudaStreamNonBlocking));
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaStreamCreate(cudaStream_t *Out) {
  return cudaStreamCreateWithFlags(Out, 0);
}
FERRY_SIM_API cudaError_t cudaStreamCreateWithPriority(cudaStream_t *Out,
                                                       unsigned Flags, int) {
  return cudaStreamCreateWithFlags(Out, Flags);
}

FERRY_SIM_API cudaError_t cudaStreamDestroy(cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    if (&Stream != Handle)
      return cudaErrorInvalidResourceHandle;
    destroyStream(&Stream);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamSynchronize(cudaStream_t Handle) {
  return api([&] { return finishStream(Handle); });
}

FERRY_SIM_API cudaError_t cudaStreamQuery(cudaStream_t Handle) {
  return withStream(Handle,
                    [](CUstream_st &Stream) { return query(Stream.Last); });
}

#if CUDART_VERSION >= 12080
FERRY_SIM_API cudaError_t cudaStreamGetDevice(cudaStream_t Handle, int *Out) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    *Out = Stream.Device;
    return cudaSuccess;
  });
}
#endif

FERRY_SIM_API cudaError_t cudaStreamGetId(cudaStream_t Handle,
                                          unsigned long long *Out) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    *Out = Stream.Id;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamWaitEvent(cudaStream_t Handle,
                                              cudaEvent_t Event, unsigned) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    if (Event->Capture)
      Stream.Capture = Event->Capture;
    return enqueue(Handle, {}, Event->Recorded);
  });
}

FERRY_SIM_API cudaError_t cudaLaunchHostFunc(cudaStream_t Handle,
                                             cudaHostFn_t Function,
                                             void *Data) {
  return api(
      [&] { return enqueue(Handle, [Function, Data] { Function(Data); }); });
}

FERRY_SIM_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Out, unsigned) {
  return api([&] {
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    ++machine().Counters.Events;
    *Out = new CUevent_st;
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaEventCreate(cudaEvent_t *Out) {
  return cudaEventCreateWithFlags(Out, 0);
}

FERRY_SIM_API cudaError_t cudaEventDestroy(cudaEvent_t Event) {
  return api([&] {
    --machine().Counters.Events;
    delete Event;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaEventRecord(cudaEvent_t Event,
                                          cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    *Event = {nullptr, std::make_shared<Clock::time_point>(), Stream.Capture};
    if (Stream.Capture)
      return cudaSuccess;
    cudaError_t Error =
        enqueue(Handle, [Time = Event->Time] { *Time = Clock::now(); });
    Event->Recorded = Stream.Last;
    return Error;
  });
}

FERRY_SIM_API cudaError_t cudaEventQuery(cudaEvent_t Event) {
  return api([&] { return query(Event->Recorded); });
}

FERRY_SIM_API cudaError_t cudaEventSynchronize(cudaEvent_t Event) {
  return api([&] {
    finish(Event->Recorded);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaEventElapsedTime(float *Out, cudaEvent_t Start,
                                               cudaEvent_t End) {
  return api([&] {
    if (!Start->Recorded || !End->Recorded)
      return cudaErrorInvalidResourceHandle;
    if (!Start->Recorded->Done || !End->Recorded->Done)
      return cudaErrorNotReady;
    *Out = std::chrono::duration<float, std::milli>(*End->Time - *Start->Time)
               .count();
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamBeginCapture(cudaStream_t Handle,
                                                 cudaStreamCaptureMode) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    if (!Handle || Handle == cudaStreamLegacy || Stream.Capture)
      return cudaErrorStreamCaptureUnsupported;
    Stream.Capture = new CUgraph_st;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamEndCapture(cudaStream_t Handle,
                                               cudaGraph_t *Out) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    *Out = Stream.Capture;
    forEachStream([&](CUstream_st &Joined) {
      if (Joined.Capture == *Out)
        Joined.Capture = nullptr;
    });
    return *Out ? cudaSuccess : cudaErrorIllegalState;
  });
}

FERRY_SIM_API cudaError_t cudaStreamIsCapturing(cudaStream_t Handle,
                                                cudaStreamCaptureStatus *Out) {
  return cudaStreamGetCaptureInfo(Handle, Out);
}

FERRY_SIM_API cudaError_t
cudaStreamGetCaptureInfo(cudaStream_t Handle, cudaStreamCaptureStatus *Status,
                         unsigned long long *Id, cudaGraph_t *Graph,
                         const cudaGraphNode_t **Dependencies,
#if CUDART_VERSION >= 13000
                         const cudaGraphEdgeData **Edges,
#endif
                         size_t *Count) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    // Nodes run in the order of their making, so the last stands for all.
    bool Any = Stream.Capture && !Stream.Capture->Nodes.empty();
    Stream.Dependency = Any ? &Stream.Capture->Nodes.back() : nullptr;
    if (Dependencies)
      *Dependencies = &Stream.Dependency;
    if (Count)
      *Count = Any;
#if CUDART_VERSION >= 13000
    static constexpr cudaGraphEdgeData Plain = {};
    if (Edges)
      *Edges = &Plain;
#endif
    *Status = Stream.Capture ? cudaStreamCaptureStatusActive
                             : cudaStreamCaptureStatusNone;
    if (Id)
      *Id = reinterpret_cast<uintptr_t>(Stream.Capture);
    if (Graph)
      *Graph = Stream.Capture;
    return cudaSuccess;
  });
}

/// The simulator forbids nothing during a capture but work on its streams.
FERRY_SIM_API cudaError_t
cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *Mode) {
  thread_local cudaStreamCaptureMode Current = cudaStreamCaptureModeGlobal;
  std::swap(*Mode, Current);
  return cudaSuccess;
}
