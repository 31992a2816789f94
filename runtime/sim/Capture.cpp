//===- Capture.cpp - The rules of stream capture --------------------------===//

#include "runtime/sim/Capture.h"

#include "llvm/ADT/STLExtras.h"

using namespace ferry;
using namespace ferry::sim;

/// The captures in progress.
static std::vector<std::shared_ptr<Capture>> &captures() {
  static auto &Only = *new std::vector<std::shared_ptr<Capture>>;
  return Only;
}

cudaStreamCaptureMode &sim::captureMode() {
  thread_local cudaStreamCaptureMode Mode = cudaStreamCaptureModeGlobal;
  return Mode;
}

void sim::beginCapture(CUstream_st &Stream, cudaStreamCaptureMode Mode) {
  auto Begun = std::make_shared<Capture>();
  Begun->Graph = std::make_unique<CUgraph_st>();
  Begun->Graph->Lent = true;
  Begun->Id = machine().NextId++;
  Begun->Mode = Mode;
  Begun->Thread = std::this_thread::get_id();
  Begun->Origin = &Stream;
  Stream.Captured = {Begun, {}};
  captures().push_back(std::move(Begun));
}

std::unique_ptr<CUgraph_st> sim::endCapture(std::shared_ptr<Capture> Ended) {
  forEachStream([&](CUstream_st &Stream) {
    if (Stream.Captured.Of == Ended)
      Stream.Captured = {};
  });
  llvm::erase(captures(), Ended);
  Ended->Graph->Lent = false;
  return std::move(Ended->Graph);
}

void sim::leaveCapture(CUstream_st &Stream) {
  const auto &[Of, Nodes] = Stream.Captured;
  if (Of && Of->Origin == &Stream)
    endCapture(Of);
  else if (Of)
    llvm::append_range(Of->Left, Nodes);
}

cudaError_t sim::capture(CUstream_st &Stream, Operation Node) {
  auto &[Of, Nodes] = Stream.Captured;
  FERRY_SIM_TRY(checkCapturable(Stream));
  // The program may have destroyed one of them.
  FERRY_SIM_TRY(require(Of->Graph->holds(Nodes.data(), Nodes.size())));
  Nodes = {Of->Graph->add(std::move(Node), Nodes)};
  return cudaSuccess;
}

cudaError_t sim::waitInCapture(CUstream_st &Stream, const CUevent_st &Event) {
  auto &[Own, Nodes] = Stream.Captured;
  const std::shared_ptr<Capture> &Other = Event.Captured.Of;
  if (!Other)
    return Event.Recorded ? refuseIn(Stream, cudaErrorStreamCaptureIsolation)
                          : cudaSuccess;
  if (!Other->Graph)
    return refuseIn(Stream, cudaErrorInvalidValue);
  if (isLegacy(Stream) || (Own && Own != Other)) {
    Other->Invalid = true;
    return refuseIn(Stream, Own ? cudaErrorStreamCaptureMerge
                                : cudaErrorStreamCaptureImplicit);
  }
  Own = Other;
  for (cudaGraphNode_t Node : Event.Captured.Nodes)
    if (!llvm::is_contained(Nodes, Node))
      Nodes.push_back(Node);
  return cudaSuccess;
}

/// Invalidates the captures of the streams that \p Affected picks.
static cudaError_t refuseFor(llvm::function_ref<bool(CUstream_st &)> Affected,
                             cudaError_t Error) {
  cudaError_t Result = cudaSuccess;
  if (!captures().empty())
    forEachStream([&](CUstream_st &Each) {
      if (Each.Captured.Of && Affected(Each))
        Result = refuseIn(Each, Error);
    });
  return Result;
}

static bool waitsFor(const CUstream_st &Stream, const CUstream_st &Other) {
  return Other.Blocking && Other.Device == Stream.Device && isLegacy(Stream);
}

bool sim::waitsForCapture(const CUstream_st &Stream) {
  bool Waits = false;
  if (!captures().empty())
    forEachStream([&](CUstream_st &Other) {
      Waits |= Other.Captured.Of && waitsFor(Stream, Other);
    });
  return Waits;
}

cudaError_t sim::forbidCaptureOf(CUstream_st &Stream) {
  if (Stream.Captured.Of)
    return refuseIn(Stream, cudaErrorStreamCaptureUnsupported);
  return refuseFor([&](CUstream_st &Other) { return waitsFor(Stream, Other); },
                   cudaErrorStreamCaptureImplicit);
}

cudaError_t sim::checkCapturable(CUstream_st &Stream) {
  const std::shared_ptr<Capture> &Of = Stream.Captured.Of;
  return Of ? require(!Of->Invalid, cudaErrorStreamCaptureInvalidated)
            : forbidCaptureOf(Stream);
}

cudaError_t sim::forbidCaptureOn(int Device) {
  return refuseFor([&](CUstream_st &Each) { return Each.Device == Device; },
                   cudaErrorStreamCaptureUnsupported);
}

cudaError_t sim::forbidUnsafeCall() {
  if (captureMode() == cudaStreamCaptureModeRelaxed)
    return cudaSuccess;
  return refuseFor(
      [](CUstream_st &Each) {
        const Capture &Of = *Each.Captured.Of;
        return Of.Thread == std::this_thread::get_id()
                   ? Of.Mode != cudaStreamCaptureModeRelaxed
                   : Of.Mode == cudaStreamCaptureModeGlobal &&
                         captureMode() == cudaStreamCaptureModeGlobal;
      },
      cudaErrorStreamCaptureUnsupported);
}
