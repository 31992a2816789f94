//===- ExecutableBuffers.cpp - The buffers of updated executables ---------===//
//
// An executable graph cannot be given a user object, so the buffers of its
// updated nodes are kept here. One that is replaced may still be in use by a
// launch, which any code may have made, in any stream. But CUDA orders
// cudaGraphUpload behind all earlier launches of the graph. So a host function
// that follows an upload can let go of the replaced buffers.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/ExecutableBuffers.h"

#include <map>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

namespace {

/// One upload serves this many replaced buffers, or this many bytes.
constexpr size_t MaxReplaced = 16, MaxReplacedBytes = size_t(16) << 20;

struct Updates {
  const Cuda *Api = nullptr;
  std::map<cudaGraphNode_t, RetainedBuffers> Current;
  /// In a common stream, one graph would wait for the launches of another.
  cudaStream_t Stream = nullptr;
  RetainedBuffers Replaced;
  size_t ReplacedBytes = 0;

  void retire(const RetainedBuffers &Old) {
    for (const std::shared_ptr<PersistentBuffer> &Buffer : Old) {
      Replaced.push_back(Buffer);
      ReplacedBytes += Buffer->size();
    }
  }
  cudaError_t followLaunches(cudaGraphExec_t Executable);
  cudaError_t releaseReplaced();
};

struct Executables {
  std::mutex Lock;
  std::map<cudaGraphExec_t, Updates> Updated;
  /// Those of which nothing tells when their last launch ends.
  std::vector<RetainedBuffers> Abandoned;
};

Executables &executables() {
  static Executables &Only = *new Executables;
  return Only;
}

} // namespace

/// Puts Stream behind the launches that have been made so far.
cudaError_t Updates::followLaunches(cudaGraphExec_t Executable) {
  RelaxedCapture Relaxed(*Api);
  // A program that was linked with an earlier release has no other way.
  if (!Api->has(Api->GraphUpload))
    return Api->DeviceSynchronize();
  if (!Stream)
    FERRY_TRY(Api->StreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  return Api->GraphUpload(Executable, Stream);
}

cudaError_t Updates::releaseReplaced() {
  ReplacedBytes = 0;
  if (!Stream) {
    Replaced.clear();
    return cudaSuccess;
  }
  // After an error nothing tells when they are free, so they stay.
  return Api->LaunchHostFunc(
      Stream, [](void *P) { delete static_cast<RetainedBuffers *>(P); },
      new RetainedBuffers(std::exchange(Replaced, {})));
}

cudaError_t rt::replaceExecutableBuffers(const Cuda &Api,
                                         cudaGraphExec_t Executable,
                                         cudaGraphNode_t Node,
                                         RetainedBuffers Kept) {
  Executables &All = executables();
  std::lock_guard Guard(All.Lock);
  if (Kept.empty() && !All.Updated.count(Executable))
    return cudaSuccess;
  Updates &Own = All.Updated[Executable];
  Own.Api = &Api;
  RetainedBuffers &Current = Own.Current[Node];
  RetainedBuffers Old = std::exchange(Current, std::move(Kept));
  Old.erase(std::remove_if(Old.begin(), Old.end(),
                           [&](const auto &Buffer) {
                             return std::count(Current.begin(), Current.end(),
                                               Buffer);
                           }),
            Old.end());
  Own.retire(Old);
  if (Own.Replaced.size() < MaxReplaced && Own.ReplacedBytes < MaxReplacedBytes)
    return cudaSuccess;
  FERRY_TRY(Own.followLaunches(Executable));
  return Own.releaseReplaced();
}

cudaError_t rt::destroyExecutable(cudaGraphExec_t Executable,
                                  decltype(&cudaGraphExecDestroy) Destroy) {
  Executables &All = executables();
  std::lock_guard Guard(All.Lock);
  auto Known = All.Updated.find(Executable);
  if (Known == All.Updated.end())
    return Destroy(Executable);
  Updates &Own = Known->second;
  const bool IsBehindLaunches = !Own.followLaunches(Executable);
  // CUDA refuses this during some captures, and the graph then lives on.
  FERRY_TRY(Destroy(Executable));
  for (const auto &[Node, Kept] : Own.Current)
    Own.retire(Kept);
  if (IsBehindLaunches)
    Own.releaseReplaced();
  else
    All.Abandoned.push_back(std::move(Own.Replaced));
  if (Own.Stream)
    Own.Api->StreamDestroy(Own.Stream);
  All.Updated.erase(Known);
  return cudaSuccess;
}
