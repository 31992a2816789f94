//===- LaunchBuilder.h - One launch's arguments and buffers -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H

#include "runtime/capture/GraphWalker.h"
#include "runtime/capture/KernelChanges.h"
#include "runtime/capture/NodeArguments.h"
#include "runtime/capture/Snapshots.h"
#include "runtime/capture/WriteTurn.h"

namespace ferry::rt {

/// Turns a kernel's plan and arguments into the arguments of its carrier, by
/// the phases that CaptureGraph.h lists.
class LaunchBuilder {
public:
  struct Recycler {
    void operator()(LaunchBuilder *Done) const;
  };
  /// Builders are reused, so that their vectors need not grow at each launch.
  static std::unique_ptr<LaunchBuilder, Recycler> get();

  /// Takes the values that the host has now, for a launch into \p Stream.
  /// \p IsAlone is false for one of several devices that run a kernel together.
  cudaError_t prepareLaunch(const Plan &P, void **Arguments,
                            cudaStream_t Stream, bool IsAlone = true);
  /// Writes back and frees the buffer. It must be called with the launch's
  /// result, or with that of prepareLaunch() if that failed.
  cudaError_t finishLaunch(cudaError_t Result);

  /// As prepareLaunch(), for a node of a graph.
  cudaError_t prepareNode(const Plan &P, void **Arguments,
                          RetainedBuffers &Kept);

  /// The kernel's own arguments, then the hidden ones.
  void **arguments() { return AllArguments.data(); }

private:
  cudaError_t prepare(const Plan &P, void **Arguments);
  void keepVariable(const format::Root &Root);
  cudaError_t noteUses();
  bool copyToFrame(const char *Object, const format::Node &Node,
                   uint32_t FrameOffset);
  cudaError_t fillFrameOnly(void **Arguments, bool &Filled);
  cudaError_t addSnapshot(const format::Root &Root, bool &Found);
  cudaError_t addVariables(bool UseSnapshots);
  void addArguments(void **Arguments);
  void addHiddenArguments();
  bool mayCompareTwoSnapshots() const;
  cudaError_t walk(void **Arguments, bool UseSnapshots);
  cudaError_t findData(void **Arguments);
  cudaError_t findDataInTurn(void **Arguments);
  cudaError_t sendBuffer();
  const RangeSet &returned() const;
  /// Lets go of what the launch held. \returns the host memory that it needed.
  size_t release();
  /// The host memory that it keeps for the next launch, roughly.
  size_t capacity() const;
  cudaError_t enterContext();
  cudaError_t allocate(size_t Size, char *&Buffer);
  void storeAddressesInFrame();
  RetainedBuffers retainedBuffers();

  const Plan *ThePlan = nullptr;
  cudaStream_t TheStream = nullptr;
  DeviceContext *TheContext = nullptr;
  /// The launch is a node of a CUDA graph, or is being captured into one.
  bool ForGraph = false;
  bool OnSeveralDevices = false;
  /// finishLaunch() will write to the host.
  bool WritesBack = false;
  /// It will wait for the kernel, which writes to the host by itself, or which
  /// may fault on a pointer that only this launch can name.
  bool Waits = false, HasSuspects = false;
  const void *LiveStack = nullptr;
  /// The variable of format::BufferBoundsKey.
  uint64_t Bounds[2] = {};

  GraphWalker Walker;
  Placement Layout;
  BufferPacker Packer;
  WriteTurn Turn;
  KernelChanges Changes;

  std::vector<char> Frame, ArgumentCopies;
  std::vector<void *> AllArguments;
  /// The variables in the buffer, each with the frame offset of its address.
  std::vector<std::pair<uint32_t, RegionId>> FramePointers;
  /// The variables that only some host code reads, and that have no value yet
  /// or another layout on the device.
  std::vector<const format::Root *> Unreadable;
  /// The hidden argument of a kernel whose frame is spilled.
  char *SpilledFrame = nullptr;
  /// The parameter that the simulator has been told about, if any.
  const char *Described = nullptr;
  size_t MemoryUsed = 0;

  std::vector<std::shared_ptr<const Snapshot>> Snapshots;
  /// The buffer: transient for a launch, and persistent for a graph.
  char *Transient = nullptr;
  std::shared_ptr<PersistentBuffer> Persistent;
  RedeemedArguments FromNodes;
  /// The buffers of other nodes that the arguments or the frame point into.
  RetainedBuffers Shared;
  /// For a launch that is being captured.
  Attachment InGraph;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H
