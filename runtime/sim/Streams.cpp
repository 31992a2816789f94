//===- Streams.cpp - Work that waits its turn -----------------------------===//

#include "runtime/sim/Streams.h"

#include "llvm/ADT/STLExtras.h"

#include <deque>
#include <map>
#include <pthread.h>

using namespace ferry;
using namespace ferry::sim;

namespace {

/// As on a GPU, a host that is this far ahead has to wait.
constexpr size_t LongestQueue = 1024;

struct Scheduler {
  std::list<CUstream_st> Streams;
  /// By device, and for a per-thread stream by thread.
  std::map<std::pair<int, pthread_t>, CUstream_st *> Defaults;
  std::deque<std::shared_ptr<Work>> Pending;
};

Scheduler &scheduler() {
  static Scheduler &Only = *new Scheduler;
  return Only;
}

} // namespace

CUstream_st *sim::createStream(bool Blocking) {
  CUstream_st &Made = scheduler().Streams.emplace_back();
  Made.Id = machine().NextId++;
  Made.Device = currentDevice();
  Made.Blocking = Blocking;
  return &Made;
}

void sim::destroyStream(CUstream_st *Stream) {
  // The default stream still waits for what is left in a blocking one.
  if (Stream->Blocking && Stream->Last)
    enqueue(cudaStreamLegacy, {}, Stream->Last);
  scheduler().Streams.remove_if([&](CUstream_st &S) { return &S == Stream; });
}

void sim::forEachStream(llvm::function_ref<void(CUstream_st &)> Visit) {
  for (CUstream_st &Each : scheduler().Streams)
    Visit(Each);
}

CUstream_st *sim::findStream(cudaStream_t Handle) {
  if (!Handle || Handle == cudaStreamLegacy || Handle == cudaStreamPerThread) {
    CUstream_st *&Default = scheduler().Defaults[{
        currentDevice(), Handle == cudaStreamPerThread ? pthread_self() : 0}];
    return Default ? Default : Default = createStream(/*Blocking=*/true);
  }
  return llvm::any_of(scheduler().Streams,
                      [&](CUstream_st &S) { return &S == Handle; })
             ? Handle
             : nullptr;
}

cudaError_t sim::enqueue(cudaStream_t Handle, Operation Node,
                         std::shared_ptr<Work> Also) {
  CUstream_st *Stream = findStream(Handle);
  if (!Stream)
    return cudaErrorInvalidResourceHandle;
  if (Stream->Capture) {
    if (Node.Run)
      Stream->Capture->Nodes.push_back({std::move(Node), Stream->Capture});
    return cudaSuccess;
  }

  auto Added = std::make_shared<Work>();
  Added->Run = std::move(Node.Run);
  Added->Device = Stream->Device;
  Added->After = {std::move(Also), Stream->Last};
  CUstream_st *Legacy = scheduler().Defaults[{Stream->Device, 0}];
  for (CUstream_st &Other : scheduler().Streams) {
    if (Other.Device != Stream->Device || !Other.Blocking ||
        !Stream->Blocking || (Stream != Legacy && &Other != Legacy))
      continue;
    if (Other.Capture)
      return cudaErrorStreamCaptureImplicit;
    Added->After.push_back(Other.Last);
  }
  Stream->Last = Added;

  std::deque<std::shared_ptr<Work>> &Pending = scheduler().Pending;
  Pending.push_back(std::move(Added));
  while (!Pending.empty() &&
         (Pending.front()->Done || Pending.size() > LongestQueue)) {
    std::shared_ptr<Work> Oldest = std::move(Pending.front());
    Pending.pop_front();
    finish(Oldest);
  }
  return cudaSuccess;
}

cudaError_t sim::refuseIn(CUstream_st &, cudaError_t Error) { return Error; }

void sim::finish(const std::shared_ptr<Work> &Awaited) {
  std::vector<std::shared_ptr<Work>> Stack = {Awaited};
  while (!Stack.empty()) {
    std::shared_ptr<Work> Top = Stack.back();
    if (Top && !Top->After.empty()) {
      Stack.push_back(std::move(Top->After.back()));
      Top->After.pop_back();
      continue;
    }
    Stack.pop_back();
    if (!Top || std::exchange(Top->Done, true))
      continue;
    if (Action Run = std::exchange(Top->Run, nullptr);
        Run && !machine().Devices[Top->Device].Fault)
      Run();
  }
}

cudaError_t sim::query(const std::shared_ptr<Work> &Awaited) {
  if (Awaited && !Awaited->Done && !std::exchange(Awaited->Queried, true))
    return cudaErrorNotReady;
  finish(Awaited);
  return cudaSuccess;
}

cudaError_t sim::finishStream(cudaStream_t Handle) {
  CUstream_st *Stream = findStream(Handle);
  if (Stream && Stream->Capture)
    return cudaErrorStreamCaptureUnsupported;
  if (cudaError_t Error = enqueue(Handle, Action()))
    return Error;
  finish(Stream->Last);
  return cudaSuccess;
}

void sim::finishDevice(int Device) {
  ++machine().Counters.DeviceWaits;
  std::deque<std::shared_ptr<Work>> Pending = scheduler().Pending;
  for (const std::shared_ptr<Work> &Each : llvm::reverse(Pending))
    if (Each->Device == Device)
      finish(Each);
}
