//===- GraphExecApi.cpp - Executable graphs -------------------------------===//
//
// A launch makes one piece of work for each node, which waits for those of the
// node's edges and for nothing else. The newest node runs first where the order
// is free, so a missing edge shows as a missing wait between streams does.
//
//===----------------------------------------------------------------------===//

#include "runtime/sim/Allocations.h"
#include "runtime/sim/Capture.h"
#include "runtime/sim/IdleHost.h"
#include "runtime/sim/Transfers.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace ferry;
using namespace ferry::sim;

namespace {

struct Step;

/// A graph as it was when it was instantiated, or has been updated since.
struct Program {
  /// In the order in which their nodes were made.
  std::vector<Step> Steps;
  std::vector<OwnedObject> UserObjects;
};

struct Step {
  unsigned long long NodeId;
  Operation Does;
  /// The indices of the steps that it depends on, in the order of the edges.
  std::vector<size_t> After = {};
  Program Child = {};
  bool Enabled = true;

  cudaGraphNodeType type() const { return Does.Given.type; }
};

} // namespace

struct CUgraphExec_st : Handle<CUgraphExec_st> {
  explicit CUgraphExec_st(unsigned long long Flags) : Flags(Flags) {}

  const unsigned long long Flags;
  Program Whole;
  std::shared_ptr<void> Instance;
  /// Its launches and uploads run one after another.
  std::shared_ptr<Work> Last;
};

static std::vector<size_t> countDependents(const Program &Of) {
  std::vector<size_t> Dependents(Of.Steps.size());
  for (const Step &Each : Of.Steps)
    for (size_t Earlier : Each.After)
      ++Dependents[Earlier];
  return Dependents;
}

/// The indices of the steps that nothing depends on.
static std::vector<size_t> lastSteps(llvm::ArrayRef<size_t> Dependents) {
  std::vector<size_t> Found;
  for (auto [Index, Count] : llvm::enumerate(Dependents))
    if (!Count)
      Found.push_back(Index);
  return Found;
}

static bool hasCycle(const Program &Checked) {
  // Take away the steps that nothing depends on, until none is left.
  std::vector<size_t> Dependents = countDependents(Checked),
                      Free = lastSteps(Dependents);
  for (size_t I = 0; I < Free.size(); ++I)
    for (size_t Earlier : Checked.Steps[Free[I]].After)
      if (!--Dependents[Earlier])
        Free.push_back(Earlier);
  return Free.size() < Checked.Steps.size();
}

static cudaError_t compile(const CUgraph_st &Graph, Program &Made) {
  llvm::DenseMap<cudaGraphNode_t, size_t> Indices;
  for (auto [Index, Node] : llvm::enumerate(Graph.Nodes))
    Indices[Node.get()] = Index;
  Made.UserObjects = Graph.UserObjects;
  for (const auto &Node : Graph.Nodes) {
    Step &Added = Made.Steps.emplace_back(Step{Node->Id, Node->Does});
    for (cudaGraphNode_t Earlier : Node->After)
      Added.After.push_back(Indices[Earlier]);
    if (Node->Child)
      FERRY_SIM_TRY(compile(*Node->Child, Added.Child));
  }
  return require(!hasCycle(Made));
}

/// An update cannot move an end of a copy between the host and the device, nor
/// change the shape of a fill in two dimensions.
static bool canUpdate(const cudaGraphNodeParams &Old,
                      const cudaGraphNodeParams &New) {
  auto Sides = [](const cudaMemcpy3DParms &Copy) {
    return std::pair(isOnHost(Copy.dstPtr.ptr), isOnHost(Copy.srcPtr.ptr));
  };
  auto Shape = [](const cudaMemsetParamsV2 &Fill) {
    return std::tie(Fill.pitch, Fill.elementSize, Fill.width, Fill.height);
  };
  if (Old.type == cudaGraphNodeTypeMemcpy)
    return Sides(Old.memcpy.copyParams) == Sides(New.memcpy.copyParams);
  return Old.type != cudaGraphNodeTypeMemset ||
         (Old.memset.height == 1 && New.memset.height == 1) ||
         Shape(Old.memset) == Shape(New.memset);
}

/// Gives \p New the identity of the steps of \p Old, if it has their shape. As
/// CUDA does, it pairs the last steps in the order of their making, and then
/// their dependencies in the order of the edges.
static cudaGraphExecUpdateResult inherit(const Program &Old, Program &New) {
  std::vector<std::pair<size_t, size_t>> Pairs;
  auto Pair = [&](llvm::ArrayRef<size_t> Were, llvm::ArrayRef<size_t> Are) {
    for (auto [Was, Is] : llvm::zip(Were, Are))
      Pairs.emplace_back(Was, Is);
    return Were.size() == Are.size();
  };
  if (Old.Steps.size() != New.Steps.size() ||
      !Pair(lastSteps(countDependents(Old)), lastSteps(countDependents(New))))
    return cudaGraphExecUpdateErrorTopologyChanged;
  // Both have as many steps, so pairing each new one once pairs all.
  llvm::DenseMap<size_t, size_t> Partners;
  while (!Pairs.empty()) {
    auto [OldIndex, NewIndex] = Pairs.back();
    Pairs.pop_back();
    auto [Known, IsFirst] = Partners.try_emplace(NewIndex, OldIndex);
    const Step &Was = Old.Steps[OldIndex];
    Step &Is = New.Steps[NewIndex];
    if (Known->second != OldIndex || (IsFirst && !Pair(Was.After, Is.After)))
      return cudaGraphExecUpdateErrorTopologyChanged;
    if (!IsFirst)
      continue;
    if (Was.type() != Is.type())
      return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (!canUpdate(Was.Does.Given, Is.Does.Given))
      return cudaGraphExecUpdateErrorParametersChanged;
    if (cudaGraphExecUpdateResult Inner = inherit(Was.Child, Is.Child))
      return Inner;
    Is.NodeId = Was.NodeId;
    Is.Enabled = Was.Enabled;
  }
  return cudaGraphExecUpdateSuccess;
}

static Step *findStep(Program &In, unsigned long long NodeId) {
  for (Step &Each : In.Steps)
    if (Step *Found =
            Each.NodeId == NodeId ? &Each : findStep(Each.Child, NodeId))
      return Found;
  return nullptr;
}

static cudaError_t withStep(cudaGraphExec_t Executable, cudaGraphNode_t Node,
                            llvm::function_ref<cudaError_t(Step &)> Body) {
  return api([&] {
    FERRY_SIM_TRY(require(CUgraphExec_st::exists(Executable) &&
                          CUgraphNode_st::exists(Node)));
    Step *Found = findStep(Executable->Whole, Node->Id);
    return Found ? Body(*Found) : cudaErrorInvalidValue;
  });
}

/// Makes the work of one launch, all of which follows \p Start. \returns the
/// work that ends it, which keeps the user objects until then.
static std::shared_ptr<Work> schedule(const Program &Launched,
                                      const std::shared_ptr<Work> &Start) {
  auto Follow = [&] {
    auto Made = std::make_shared<Work>();
    Made->Device = Start->Device;
    Made->After = {Start};
    return Made;
  };
  // A step for a child graph ends later than it begins.
  std::vector<std::shared_ptr<Work>> Begins, Ends;
  for (const Step &Each : Launched.Steps) {
    std::shared_ptr<Work> Own = Begins.emplace_back(Follow());
    Ends.push_back(Each.type() == cudaGraphNodeTypeGraph
                       ? schedule(Each.Child, Own)
                       : Own);
    if (Each.Enabled)
      Own->Run = Each.Does.Run;
    if (Each.type() == cudaGraphNodeTypeHost)
      runOnceIdle(Own);
    if (Each.Does.Memory)
      Each.Does.Memory->setAllocated(Each.type() == cudaGraphNodeTypeMemAlloc);
    if (Each.type() == cudaGraphNodeTypeWaitEvent)
      if (cudaEvent_t Event = Each.Does.Given.eventWait.event;
          CUevent_st::exists(Event))
        Own->After.push_back(Event->Recorded);
  }
  for (auto [Each, Own] : llvm::zip(Launched.Steps, Begins)) {
    std::vector<size_t> OldestFirst = Each.After;
    llvm::sort(OldestFirst);
    for (size_t Earlier : OldestFirst)
      Own->After.push_back(Ends[Earlier]);
    if (Each.type() != cudaGraphNodeTypeEventRecord)
      continue;
    if (cudaEvent_t Event = Each.Does.Given.eventRecord.event;
        CUevent_st::exists(Event)) {
      Own->Run = Event->record();
      Event->Recorded = Own;
    }
  }
  std::shared_ptr<Work> End = Follow();
  llvm::append_range(End->After, Ends);
  End->Run = [Kept = Launched.UserObjects] {};
  return End;
}

cudaError_t sim::setInExecutable(cudaGraphExec_t Executable,
                                 cudaGraphNode_t Node, Operation New) {
  return withStep(Executable, Node, [&](Step &Changed) {
    FERRY_SIM_TRY(require(canUpdate(Changed.Does.Given, New.Given)));
    if (Changed.type() == cudaGraphNodeTypeGraph) {
      Program Child;
      FERRY_SIM_TRY(compile(*New.Given.graph.graph, Child));
      FERRY_SIM_TRY(require(!inherit(Changed.Child, Child)));
      Changed.Child = std::move(Child);
    }
    Changed.Does = std::move(New);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Out,
                                               cudaGraph_t Graph,
                                               unsigned long long Flags) {
  return api([&] {
    FERRY_SIM_TRY(
        require(Out && CUgraph_st::exists(Graph) &&
                Flags < 2ULL * cudaGraphInstantiateFlagUseNodePriority));
    FERRY_SIM_TRY(forbidUnsafeCall());
    if (Flags & cudaGraphInstantiateFlagDeviceLaunch)
      return unsupported("graphs that kernels launch");
    FERRY_SIM_TRY(
        require(!Graph->hasMemoryNodes() || Graph->Instances.use_count() == 1,
                cudaErrorNotSupported));
    auto Made = std::make_unique<CUgraphExec_st>(Flags);
    FERRY_SIM_TRY(compile(*Graph, Made->Whole));
    Made->Instance = Graph->Instances;
    *Out = Made.release();
    return cudaSuccess;
  });
}
FERRY_SIM_API cudaError_t cudaGraphInstantiateWithFlags(
    cudaGraphExec_t *Out, cudaGraph_t Graph, unsigned long long Flags) {
  return cudaGraphInstantiate(Out, Graph, Flags);
}

FERRY_SIM_API cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t Executable,
                                                unsigned long long *Out) {
  return api([&] {
    FERRY_SIM_TRY(require(CUgraphExec_st::exists(Executable)));
    return answer(Out, Executable->Flags);
  });
}

FERRY_SIM_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Executable) {
  return api([&] {
    FERRY_SIM_TRY(require(CUgraphExec_st::exists(Executable)));
    FERRY_SIM_TRY(forbidUnsafeCall());
    delete Executable;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t
cudaGraphExecUpdate(cudaGraphExec_t Executable, cudaGraph_t Graph,
                    cudaGraphExecUpdateResultInfo *Result) {
  return api([&] {
    FERRY_SIM_TRY(require(Result && CUgraphExec_st::exists(Executable) &&
                          CUgraph_st::exists(Graph)));
    *Result = {};
    Program New;
    Result->result = compile(*Graph, New) ? cudaGraphExecUpdateError
                                          : inherit(Executable->Whole, New);
    FERRY_SIM_TRY(require(!Result->result, cudaErrorGraphExecUpdateFailure));
    Executable->Whole = std::move(New);
    return cudaSuccess;
  });
}

static cudaError_t checkSwitchable(const Step &Each) {
  return require(
      llvm::is_contained({cudaGraphNodeTypeKernel, cudaGraphNodeTypeMemcpy,
                          cudaGraphNodeTypeMemset},
                         Each.type()));
}

FERRY_SIM_API cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t Executable,
                                                  cudaGraphNode_t Node,
                                                  unsigned Enabled) {
  return withStep(Executable, Node, [&](Step &Found) {
    FERRY_SIM_TRY(checkSwitchable(Found));
    Found.Enabled = Enabled;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t Executable,
                                                  cudaGraphNode_t Node,
                                                  unsigned *Out) {
  return withStep(Executable, Node, [&](Step &Found) {
    FERRY_SIM_TRY(checkSwitchable(Found));
    return answer(Out, Found.Enabled);
  });
}

FERRY_SIM_API cudaError_t cudaGraphUpload(cudaGraphExec_t Executable,
                                          cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(CUgraphExec_st::exists(Executable)));
    FERRY_SIM_TRY(enqueueUncaptured(Handle, {}, Executable->Last));
    Executable->Last = Stream.Last;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphLaunch(cudaGraphExec_t Executable,
                                          cudaStream_t Handle) {
  return withStream(Handle, [&](CUstream_st &Stream) {
    FERRY_SIM_TRY(require(CUgraphExec_st::exists(Executable)));
    // What the last launch has allocated must be freed before the next.
    if (!(Executable->Flags & cudaGraphInstantiateFlagAutoFreeOnLaunch))
      for (const Step &Each : Executable->Whole.Steps)
        FERRY_SIM_TRY(require(Each.type() != cudaGraphNodeTypeMemAlloc ||
                              !Each.Does.Memory->isAllocated()));
    FERRY_SIM_TRY(cudaGraphUpload(Executable, Handle));
    FERRY_SIM_TRY(enqueueUncaptured(Handle, {},
                                    schedule(Executable->Whole, Stream.Last)));
    Executable->Last = Stream.Last;
    return cudaSuccess;
  });
}
