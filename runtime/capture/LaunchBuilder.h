//===- LaunchBuilder.h - One launch's arguments and buffers -----*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H
#define FERRY_RUNTIME_CAPTURE_LAUNCHBUILDER_H

#include "runtime/capture/GraphWalker.h"
#include "runtime/capture/KernelChanges.h"
#include "runtime/capture/LaunchMemo.h"
#include "runtime/capture/LaunchMirrors.h"
#include "runtime/capture/LaunchValues.h"
#include "runtime/capture/NodeArguments.h"
#include "runtime/capture/Snapshots.h"
#include "runtime/capture/WriteTurn.h"

namespace ferry::rt {

struct RetainedSet;

/// Turns a kernel's plan and arguments into the arguments of its carrier, by
/// the phases that CaptureGraph.h lists.
class LaunchBuilder {
public:
  struct Recycler {
    void operator()(LaunchBuilder *Done) const;
  };
  using Handle = std::unique_ptr<LaunchBuilder, Recycler>;
  /// Builders are reused, so that their vectors need not grow at each launch.
  static Handle get();
  /// Prepares an earlier launch of \p P again, if one has had the same objects.
  /// \p From is the frame of the function that launches.
  static Handle findRetained(const Plan &P, void **Arguments, LaunchShape Shape,
                             cudaStream_t Stream, const void *From,
                             cudaError_t &Result);
  ~LaunchBuilder();

  /// Takes the values that the host has now, for a launch into \p Stream.
  /// \p From is as above, or null for one of several devices that run a kernel
  /// together.
  cudaError_t prepareLaunch(const Plan &P, void **Arguments, LaunchShape Shape,
                            cudaStream_t Stream, const void *From);
  /// Writes back and frees the buffer. It must be called with the launch's
  /// result, or with that of prepareLaunch() if that failed.
  cudaError_t finishLaunch(cudaError_t Result);

  /// As prepareLaunch(), for a node of a graph.
  cudaError_t prepareNode(const Plan &P, void **Arguments, LaunchShape Shape,
                          RetainedBuffers &Buffers);

  /// What to launch: a variant, or else Plan::Launched.
  const void *kernel() const { return Chosen; }
  /// The kernel's own arguments, then the hidden ones.
  void **arguments() { return AllArguments.data(); }

private:
  cudaError_t prepare(const Plan &P, void **Arguments);
  cudaError_t capture(void **Arguments, bool MayKeep);
  cudaError_t findMirrors(bool MayKeep);
  cudaError_t chooseKernel();
  void pack(char *Buffer);
  cudaError_t noteLaunch();
  cudaError_t finishBuffer(cudaError_t Result);
  cudaError_t noteUses();
  cudaError_t findDataInTurn(void **Arguments);
  cudaError_t sendBuffer();
  const RangeSet &returned() const;
  void endLaunch();
  /// Lets go of what the launch held. \returns the host memory that it needed.
  size_t release();
  /// The host memory that it keeps for the next launch, roughly.
  size_t capacity() const;
  cudaError_t enterContext();
  cudaError_t allocate(size_t Size, char *&Buffer);
  void storeAddressesInFrame();
  RetainedBuffers retainedBuffers();

  // These are in LaunchRoots.cpp.
  void keepVariable(const format::Root &Root);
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

  // These are in RetainedLaunches.cpp.
  static bool findSite(const Plan &P, cudaStream_t Stream, LaunchSite &Found);
  bool shouldRetain();
  void retainLaunch(void **Arguments);
  /// \returns false if the builder has no launch that could be repeated.
  bool putBack();
  void forgetLaunch();
  bool isSameCall(void **Arguments, const void *From,
                  const LaunchSite &Now) const;
  cudaError_t repeat(const LaunchSite &Now, LaunchMemo::Verdict &Is);
  cudaError_t sendChanges();

  const Plan *ThePlan = nullptr;
  cudaStream_t TheStream = nullptr;
  DeviceContext *TheContext = nullptr;
  LaunchShape TheShape;
  const void *Chosen = nullptr;
  /// The launch is a node of a CUDA graph, or is being captured into one.
  bool ForGraph = false;
  bool OnSeveralDevices = false;
  /// finishLaunch() will write to the host.
  bool WritesBack = false;
  /// It will wait for the kernel, which writes to the host by itself, or which
  /// may fault on a pointer that only this launch can name.
  bool Waits = false, HasSuspects = false;
  const void *LiveStack = nullptr, *Caller = nullptr;
  /// The variable of format::BufferBoundsKey.
  uint64_t Bounds[2] = {};

  GraphWalker Walker;
  Placement Layout;
  BufferPacker Packer;
  WriteTurn Turn;
  KernelChanges Changes;
  LaunchMirrors Mirrors;
  LaunchMemo Memo;
  LaunchValues Values;
  /// Its Device is null unless the launch uses data that stays there.
  LaunchSite Site;
  uint64_t LaunchNumber = 0;
  /// What a launch needs to be repeated. It can be if In is set.
  struct {
    bool Wanted = false;
    RetainedSet *In = nullptr;
    size_t Slot = 0, Bytes = 0;
    uint64_t Epoch = 0;
    DeviceCopy Buffer;
    MilestoneRef Latest;
    std::vector<void *> Arguments;
    /// The bytes that the kernel may write, in the buffer or in a mirror.
    RangeSet Turn;
  } Kept;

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
  std::vector<std::pair<const format::Root *, const Snapshot *>> SnapshotRoots;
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
