//===- EventApi.cpp - Events ----------------------------------------------===//

#include "runtime/sim/Capture.h"

using namespace ferry::sim;
using Clock = std::chrono::steady_clock;

Action CUevent_st::record() {
  Captured = {};
  Time = std::make_shared<Clock::time_point>();
  return [Time = Time] { *Time = Clock::now(); };
}

static cudaError_t checkEvent(cudaEvent_t Event) {
  return require(CUevent_st::exists(Event), cudaErrorInvalidResourceHandle);
}

/// An event that was last recorded in a capture stands for no work that runs.
static cudaError_t checkUncaptured(cudaEvent_t Event) {
  FERRY_SIM_TRY(checkEvent(Event));
  const Capture *Of = Event->Captured.Of.get();
  return require(!Of, Of && Of->Graph && !Of->Invalid ? cudaErrorCapturedEvent
                                                      : cudaErrorInvalidValue);
}

/// The checks of a call that waits for an event, or asks whether it would.
static cudaError_t checkAwaited(cudaEvent_t Event) {
  cudaError_t Error = checkUncaptured(Event);
  if (Error == cudaErrorCapturedEvent)
    Event->Captured.Of->Invalid = true;
  return Error ? Error : forbidUnsafeCall();
}

/// Captures a node for an event that is to be seen outside the graph.
static cudaError_t captureExternal(CUstream_st &Stream, cudaGraphNodeType Type,
                                   cudaEvent_t Event) {
  FERRY_SIM_TRY(require(bool(Stream.Captured.Of), cudaErrorIllegalState));
  Operation Made;
  Made.Given.type = Type;
  if (Type == cudaGraphNodeTypeEventRecord)
    Made.Given.eventRecord = {Event};
  else
    Made.Given.eventWait = {Event};
  return capture(Stream, std::move(Made));
}

FERRY_SIM_API cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Out,
                                                   unsigned Flags) {
  return api([&] {
    bool Timed = !(Flags & cudaEventDisableTiming);
    FERRY_SIM_TRY(require(Out && Flags < 2 * cudaEventInterprocess &&
                          !(Timed && Flags & cudaEventInterprocess)));
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    *Out = new CUevent_st(Timed);
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaEventCreate(cudaEvent_t *Out) {
  return cudaEventCreateWithFlags(Out, 0);
}

FERRY_SIM_API cudaError_t cudaEventDestroy(cudaEvent_t Event) {
  return api([&] {
    FERRY_SIM_TRY(checkEvent(Event));
    delete Event;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaEventRecordWithFlags(cudaEvent_t Event,
                                                   cudaStream_t Handle,
                                                   unsigned Flags) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(checkEvent(Event));
    FERRY_SIM_TRY(require(Flags <= cudaEventRecordExternal));
    FERRY_SIM_TRY(require(Event->Device == Stream.Device,
                          cudaErrorInvalidResourceHandle));
    FERRY_SIM_TRY(checkCapturable(Stream));
    if (Flags)
      return captureExternal(Stream, cudaGraphNodeTypeEventRecord, Event);
    if (Stream.Captured.Of) {
      Event->Captured = Stream.Captured;
      Event->Recorded = nullptr;
      return cudaSuccess;
    }
    FERRY_SIM_TRY(enqueueUncaptured(Handle, Event->record()));
    Event->Recorded = Stream.Last;
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaEventRecord(cudaEvent_t Event,
                                          cudaStream_t Handle) {
  return cudaEventRecordWithFlags(Event, Handle, 0);
}

FERRY_SIM_API cudaError_t cudaStreamWaitEvent(cudaStream_t Handle,
                                              cudaEvent_t Event,
                                              unsigned Flags) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(checkEvent(Event));
    FERRY_SIM_TRY(require(Flags <= cudaEventWaitExternal));
    FERRY_SIM_TRY(checkCapturable(Stream));
    if (Flags)
      return captureExternal(Stream, cudaGraphNodeTypeWaitEvent, Event);
    if (Stream.Captured.Of || Event->Captured.Of)
      return waitInCapture(Stream, *Event);
    return enqueueUncaptured(Handle, {}, Event->Recorded);
  });
}

FERRY_SIM_API cudaError_t cudaEventQuery(cudaEvent_t Event) {
  return api([&] {
    FERRY_SIM_TRY(checkAwaited(Event));
    return query(Event->Recorded);
  });
}

FERRY_SIM_API cudaError_t cudaEventSynchronize(cudaEvent_t Event) {
  return api([&] {
    FERRY_SIM_TRY(checkAwaited(Event));
    finish(Event->Recorded);
    flushPrinted(/*Wait=*/true);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaEventElapsedTime(float *Out, cudaEvent_t Start,
                                               cudaEvent_t End) {
  return api([&] {
    FERRY_SIM_TRY(require(Out));
    for (cudaEvent_t Event : {Start, End}) {
      FERRY_SIM_TRY(checkUncaptured(Event));
      FERRY_SIM_TRY(require(Event->Timed && Event->Recorded &&
                                Event->Device == Start->Device,
                            cudaErrorInvalidResourceHandle));
    }
    FERRY_SIM_TRY(query(End->Recorded));
    FERRY_SIM_TRY(query(Start->Recorded));
    *Out = std::chrono::duration<float, std::milli>(*End->Time - *Start->Time)
               .count();
    return cudaSuccess;
  });
}
