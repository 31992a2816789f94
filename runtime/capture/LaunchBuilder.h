//===- LaunchBuilder.h - One launch's arguments and buffers -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H

#include "runtime/capture/Snapshots.h"

namespace ferry::rt {

/// The device memory that a graph node needs for as long as it can run.
using RetainedBuffers = std::vector<std::shared_ptr<PersistentBuffer>>;

/// Makes \p Graph, and the executable graphs made from it, own \p Kept.
cudaError_t attachToGraph(const Cuda &Api, cudaGraph_t Graph,
                          RetainedBuffers Kept);

class LaunchBuilder {
public:
  struct Recycler {
    void operator()(LaunchBuilder *Done) const;
  };
  /// Builders are reused, so that a launch allocates nothing.
  static std::unique_ptr<LaunchBuilder, Recycler> get();

  /// Takes the values that the host has now, for a launch into \p Stream.
  cudaError_t prepareLaunch(const Plan &P, void **Arguments,
                            cudaStream_t Stream);
  /// To be called with the launch's result, or prepareLaunch()'s if that
  /// failed.
  cudaError_t finishLaunch(cudaError_t Result);

  /// After prepareLaunch(): whether finishLaunch() will write to the host.
  bool writesBack() const { return Transient && Load.writesBack(); }

  /// As prepareLaunch(), for a node of a graph.
  cudaError_t prepareNode(const Plan &P, void **Arguments,
                          RetainedBuffers &Kept);

  /// The kernel's own arguments, then the hidden ones.
  void **arguments() { return AllArguments.data(); }

private:
  cudaError_t prepare(const Plan &P, void **Arguments);
  bool fillFrameOnly(void **Arguments);
  cudaError_t addRoots();
  void addArguments(void **Arguments);
  cudaError_t enterContext();
  cudaError_t reserveStack();
  cudaError_t allocate(size_t Size, char *&Buffer);
  RetainedBuffers retainedBuffers();

  const Plan *ThePlan = nullptr;
  cudaStream_t TheStream = nullptr;
  DeviceContext *TheContext = nullptr;
  bool ForGraph = false;

  Cargo Load;
  std::vector<char> Frame, ArgumentCopies;
  std::vector<void *> AllArguments;
  /// Where in the frame the address of each piece goes.
  std::vector<std::pair<uint32_t, uint32_t>> Pointers;
  std::vector<std::shared_ptr<const Snapshot>> Snapshots;
  std::shared_ptr<PersistentBuffer> Persistent;
  char *Transient = nullptr, *SpilledFrame = nullptr;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H
