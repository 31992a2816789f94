//===- Streams.h - Work that waits its turn ---------------------*- C++ -*-===//
//
// Work runs as late as CUDA allows: only when the host waits for it, or for
// something that depends on it. Where the order is free, the newest goes first.
// So a missing dependency gives the wrong answer every time.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_STREAMS_H
#define FERRY_SIM_STREAMS_H

#include "runtime/sim/Machine.h"

#include <functional>
#include <list>
#include <memory>

namespace ferry::sim {

using Action = std::function<void()>;

struct Work {
  Action Run;
  std::vector<std::shared_ptr<Work>> After;
  int Device = 0;
  bool Done = false;
  /// A query finds it unfinished once, and then finishes it.
  bool Queried = false;
};

struct KernelCall;

/// What a stream or a node of a graph is to do.
struct Operation {
  Action Run;
  /// For a kernel.
  std::shared_ptr<KernelCall> Call;
};

/// A graph's reference to a user object.
struct OwnedObject {
  cudaUserObject_t Handle;
  std::shared_ptr<void> Life;
};

} // namespace ferry::sim

// CUDA's handles are pointers to these names.

struct CUgraphNode_st : ferry::sim::Operation {
  CUgraph_st *In = nullptr;
  const CUgraphNode_st *CloneOf = nullptr;
};

struct CUgraph_st {
  /// In an order in which they can run.
  std::list<CUgraphNode_st> Nodes;
  std::vector<ferry::sim::OwnedObject> UserObjects;
};

struct CUstream_st {
  unsigned long long Id = 0;
  int Device = 0;
  bool Blocking = true;
  std::shared_ptr<ferry::sim::Work> Last;
  CUgraph_st *Capture = nullptr;
  /// What cudaStreamGetCaptureInfo last gave as the dependency.
  CUgraphNode_st *Dependency = nullptr;
};

namespace ferry::sim {

/// The stream that \p Handle means on the current device, or null.
CUstream_st *findStream(cudaStream_t Handle);
CUstream_st *createStream(bool Blocking);
void destroyStream(CUstream_st *Stream);
void forEachStream(llvm::function_ref<void(CUstream_st &)> Visit);

/// Adds \p Node to the stream, or to the graph that the stream is captured
/// into.
cudaError_t enqueue(cudaStream_t Handle, Operation Node,
                    std::shared_ptr<Work> Also = nullptr);
inline cudaError_t enqueue(cudaStream_t Handle, Action Run) {
  return enqueue(Handle, {std::move(Run), nullptr});
}

/// \returns \p Error, and notes that the stream has refused an operation.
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
