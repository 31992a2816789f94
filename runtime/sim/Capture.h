//===- Capture.h - The rules of stream capture ------------------*- C++ -*-===//

#ifndef FERRY_SIM_CAPTURE_H
#define FERRY_SIM_CAPTURE_H

#include "runtime/sim/Graph.h"

#include <thread>

namespace ferry::sim {

struct Capture {
  /// It is null once the capture has ended.
  std::unique_ptr<CUgraph_st> Graph;
  unsigned long long Id = 0;
  cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal;
  std::thread::id Thread;
  CUstream_st *Origin = nullptr;
  bool Invalid = false;
  /// The last nodes of streams that were destroyed. They must be joined too.
  std::vector<cudaGraphNode_t> Left;
};

/// What cudaThreadExchangeStreamCaptureMode has set for this thread.
cudaStreamCaptureMode &captureMode();

void beginCapture(CUstream_st &Stream, cudaStreamCaptureMode Mode);
/// Takes all streams out of the capture, and gives up its graph.
std::unique_ptr<CUgraph_st> endCapture(std::shared_ptr<Capture> Ended);
/// For a stream that is about to be destroyed.
void leaveCapture(CUstream_st &Stream);

/// Adds a node at the end of a stream that is being captured.
cudaError_t capture(CUstream_st &Stream, Operation Node);
/// Makes a stream wait for an event, when either of them is in a capture.
cudaError_t waitInCapture(CUstream_st &Stream, const CUevent_st &Event);

/// Whether \p Stream is the legacy stream, and would wait for one that is being
/// captured.
bool waitsForCapture(const CUstream_st &Stream);

/// Whether work that a graph can record may be added to the stream.
cudaError_t checkCapturable(CUstream_st &Stream);

// Each of these refuses a call that a capture forbids, and invalidates that
// capture.

/// For a call on a stream that a graph cannot record.
cudaError_t forbidCaptureOf(CUstream_st &Stream);
/// For a call that needs all streams of the device.
cudaError_t forbidCaptureOn(int Device);
/// For a call that CUDA names potentially unsafe, such as cudaMalloc. The modes
/// of the capture and of this thread decide.
cudaError_t forbidUnsafeCall();

} // namespace ferry::sim

#endif // FERRY_SIM_CAPTURE_H
