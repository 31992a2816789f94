//===- CaptureApi.cpp - Beginning, ending and inspecting a capture --------===//

#include "runtime/sim/Capture.h"

#include "llvm/ADT/STLExtras.h"

#include <deque>

using namespace ferry::sim;

static bool isMode(cudaStreamCaptureMode Mode) {
  return unsigned(Mode) <= cudaStreamCaptureModeRelaxed;
}

/// Whether the stream that began the capture waits for all that the others do.
static bool isJoined(const Capture &Whole) {
  std::vector<cudaGraphNode_t> Own = Whole.Origin->Captured.Nodes,
                               Ends = Whole.Left;
  llvm::erase_if(Own, std::not_fn(CUgraphNode_st::exists));
  forEachStream([&](CUstream_st &Each) {
    if (Each.Captured.Of.get() == &Whole)
      llvm::append_range(Ends, Each.Captured.Nodes);
  });
  llvm::DenseSet<cudaGraphNode_t> Awaited = ancestry(Own);
  return llvm::all_of(Ends, [&](cudaGraphNode_t End) {
    return Awaited.contains(End) || !CUgraphNode_st::exists(End);
  });
}

FERRY_SIM_API cudaError_t cudaStreamBeginCapture(cudaStream_t Handle,
                                                 cudaStreamCaptureMode Mode) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(isMode(Mode)));
    FERRY_SIM_TRY(
        require(!isLegacy(Stream), cudaErrorStreamCaptureUnsupported));
    FERRY_SIM_TRY(require(!Stream.Captured.Of, cudaErrorIllegalState));
    beginCapture(Stream, Mode);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamEndCapture(cudaStream_t Handle,
                                               cudaGraph_t *Out) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    answerIfAsked(Out, nullptr);
    std::shared_ptr<Capture> Ended = Stream.Captured.Of;
    FERRY_SIM_TRY(require(bool(Ended), cudaErrorIllegalState));
    if (Ended->Origin != &Stream)
      return refuseIn(Stream, cudaErrorStreamCaptureUnmatched);
    cudaError_t Error = cudaSuccess;
    if (Ended->Mode != cudaStreamCaptureModeRelaxed &&
        Ended->Thread != std::this_thread::get_id())
      Error = cudaErrorStreamCaptureWrongThread;
    else if (Ended->Invalid)
      Error = cudaErrorStreamCaptureInvalidated;
    else if (!isJoined(*Ended))
      Error = cudaErrorStreamCaptureUnjoined;
    std::unique_ptr<CUgraph_st> Graph = endCapture(Ended);
    if (!Error && Out)
      *Out = Graph.release();
    return Error;
  });
}

FERRY_SIM_API cudaError_t cudaStreamIsCapturing(cudaStream_t Handle,
                                                cudaStreamCaptureStatus *Out) {
  return cudaStreamGetCaptureInfo(Handle, Out);
}

FERRY_SIM_API cudaError_t cudaStreamGetCaptureInfo(
    cudaStream_t Handle, cudaStreamCaptureStatus *Status,
    unsigned long long *Id, cudaGraph_t *Graph,
    const cudaGraphNode_t **Dependencies,
    FERRY_EDGE_DATA(const cudaGraphEdgeData **Edges) size_t *Count) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(answer(Status, cudaStreamCaptureStatusNone));
    FERRY_SIM_TRY(
        require(!waitsForCapture(Stream), cudaErrorStreamCaptureImplicit));
    const auto &[Of, Nodes] = Stream.Captured;
    if (Of)
      *Status = Of->Invalid ? cudaStreamCaptureStatusInvalidated
                            : cudaStreamCaptureStatusActive;
    answerIfAsked(Id, Of ? Of->Id : 0);
    answerIfAsked(Graph, Of ? Of->Graph.get() : nullptr);
    answerIfAsked(Dependencies, Nodes.data());
    answerIfAsked(Count, Nodes.size());
#if CUDART_VERSION >= 13000
    // A deque keeps the arrays that earlier calls have given out.
    static auto &Plain = *new std::deque<std::vector<cudaGraphEdgeData>>;
    if (Plain.empty() || Plain.back().size() < Nodes.size())
      Plain.emplace_back(2 * Nodes.size() + 1);
    answerIfAsked(Edges, Plain.back().data());
#endif
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaStreamUpdateCaptureDependencies(
    cudaStream_t Handle, cudaGraphNode_t *Given,
    FERRY_EDGE_DATA(const cudaGraphEdgeData *) size_t Count, unsigned Flags) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    auto &[Of, Nodes] = Stream.Captured;
    FERRY_SIM_TRY(require(bool(Of), cudaErrorIllegalState));
    FERRY_SIM_TRY(require(!Of->Invalid, cudaErrorStreamCaptureInvalidated));
    FERRY_SIM_TRY(require(Flags <= cudaStreamSetCaptureDependencies &&
                          Of->Graph->holds(Given, Count)));
    // They may be those that cudaStreamGetCaptureInfo has given out.
    std::vector<cudaGraphNode_t> Added(Given, Given + Count);
    if (Flags == cudaStreamSetCaptureDependencies)
      Nodes.clear();
    for (cudaGraphNode_t Node : Added)
      if (!llvm::is_contained(Nodes, Node))
        Nodes.push_back(Node);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t
cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *Mode) {
  if (!Mode || !isMode(*Mode))
    return lastError() = cudaErrorInvalidValue;
  std::swap(*Mode, captureMode());
  return cudaSuccess;
}
