//===- Streams.h - Work that waits its turn ---------------------*- C++ -*-===//
//
// Work runs as late as CUDA allows: only when the host waits for it, or for
// something that depends on it. Where the order is free, the newest goes first.
// So a missing dependency gives the wrong answer every time.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_STREAMS_H
#define FERRY_SIM_STREAMS_H

#include "runtime/sim/Handle.h"
#include "runtime/sim/Machine.h"

#include <chrono>
#include <functional>
#include <map>
#include <memory>

namespace ferry::sim {

using Action = std::function<void()>;

struct Work {
  Action Run;
  /// The last of these runs first.
  std::vector<std::shared_ptr<Work>> After;
  int Device = 0;
  bool Done = false;
  /// A stream's callback runs even on a device that has failed.
  bool DespiteFault = false;
  /// A query finds it unfinished once, and then finishes it.
  bool Queried = false;

  bool isToRun() const {
    return Run && (DespiteFault || !machine().Devices[Device].Fault);
  }
};

struct Capture;
struct GraphMemory;
struct KernelCall;

/// What a stream or a node of a graph is to do.
struct Operation {
  Action Run;
  /// For a kernel.
  std::shared_ptr<KernelCall> Call = nullptr;
  /// For a node that allocates or frees.
  std::shared_ptr<GraphMemory> Memory = nullptr;
  /// The type, and the parameters of any type but a kernel, which is type 0.
  cudaGraphNodeParams Given = {};
};

/// A point in a capture: the nodes that later work depends on.
struct CapturePoint {
  std::shared_ptr<Capture> Of;
  std::vector<cudaGraphNode_t> Nodes;
};

} // namespace ferry::sim

// CUDA's handles are pointers to these names.

struct CUstream_st {
  unsigned long long Id = 0;
  int Device = 0;
  int Priority = 0;
  bool Blocking = true;
  std::shared_ptr<ferry::sim::Work> Last;
  /// Where the stream is in its capture, if it is in one.
  ferry::sim::CapturePoint Captured;
  /// They are hints, and only remembered.
  std::map<cudaStreamAttrID, cudaStreamAttrValue> Attributes;
};

struct CUevent_st : ferry::sim::Handle<CUevent_st> {
  explicit CUevent_st(bool Timed) : Timed(Timed) {
    ++ferry::sim::machine().Counters.Events;
  }
  ~CUevent_st() { --ferry::sim::machine().Counters.Events; }

  /// Forgets the last record. \returns the action that completes the new one,
  /// whose work the caller stores in Recorded.
  ferry::sim::Action record();

  const bool Timed;
  const int Device = ferry::sim::currentDevice();
  std::shared_ptr<ferry::sim::Work> Recorded;
  std::shared_ptr<std::chrono::steady_clock::time_point> Time;
  /// Set if the last record was captured.
  ferry::sim::CapturePoint Captured;
};

namespace ferry::sim {

/// The stream that \p Handle means on the current device, or null.
CUstream_st *findStream(cudaStream_t Handle);
/// Runs the body of an API function with that stream, if there is one.
cudaError_t withStream(cudaStream_t Handle,
                       llvm::function_ref<cudaError_t(CUstream_st &)> Body);
bool isLegacy(const CUstream_st &Stream);
CUstream_st *createStream(bool Blocking);
void destroyStream(CUstream_st *Stream);
/// Destroys the streams and events of a device that has no work left.
void destroyStreamsOf(int Device);
void forEachStream(llvm::function_ref<void(CUstream_st &)> Visit);

/// Adds \p Node to the stream, or to the graph that the stream is captured
/// into. In a stream it also waits for \p Also.
cudaError_t enqueue(cudaStream_t Handle, Operation Node,
                    std::shared_ptr<Work> Also = nullptr);
/// The same for work that a graph cannot hold.
cudaError_t enqueueUncaptured(cudaStream_t Handle, Action Run,
                              std::shared_ptr<Work> Also = nullptr);

/// \returns \p Error, and invalidates the capture that the stream is in.
cudaError_t refuseIn(CUstream_st &Stream, cudaError_t Error);

void finish(const std::shared_ptr<Work> &Awaited);
cudaError_t query(const std::shared_ptr<Work> &Awaited);
cudaError_t finishStream(cudaStream_t Handle);
void finishDevice(int Device);

/// For the _ptsz and _ptds variants of the API.
inline cudaStream_t perThread(cudaStream_t Handle) {
  return Handle ? Handle : cudaStreamPerThread;
}

} // namespace ferry::sim

#endif // FERRY_SIM_STREAMS_H
