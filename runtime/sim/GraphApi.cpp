//===- GraphApi.cpp - Graphs, whose nodes run in the order of their making ===//

#include "runtime/sim/KernelCall.h"

#include "llvm/ADT/MapVector.h"

using namespace ferry::sim;

struct CUgraphExec_st {
  /// Each node of the graph, as it was then or has been set since.
  llvm::MapVector<const CUgraphNode_st *, Action> Nodes;
  std::vector<OwnedObject> UserObjects;
  /// Its launches and uploads run one after another.
  std::shared_ptr<Work> Last;
};

struct CUuserObject_st {
  /// The last copy of this runs the destructor, and ends the handle.
  std::shared_ptr<void> Life;
  /// Those of the program, which share Life.
  unsigned References;
};

static CUgraphExec_st instantiate(const CUgraph_st &Graph) {
  CUgraphExec_st Made;
  for (const CUgraphNode_st &Node : Graph.Nodes)
    Made.Nodes[&Node] = Node.Run;
  Made.UserObjects = Graph.UserObjects;
  return Made;
}

static cudaError_t
withKernel(const cudaGraphNodeParams *Given,
           llvm::function_ref<cudaError_t(const cudaKernelNodeParams *)> Body) {
  if (Given->type != cudaGraphNodeTypeKernel)
    return api(
        [] { return unsupported("explicit graph nodes other than kernels"); });
  const cudaKernelNodeParamsV2 &K = Given->kernel;
  cudaKernelNodeParams Plain = {K.func,           K.gridDim,      K.blockDim,
                                K.sharedMemBytes, K.kernelParams, K.extra};
  return Body(&Plain);
}

template <class T> static cudaError_t destroy(T *Object) {
  return api([&] {
    delete Object;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphCreate(cudaGraph_t *Out, unsigned) {
  *Out = new CUgraph_st;
  return cudaSuccess;
}
FERRY_SIM_API cudaError_t cudaGraphDestroy(cudaGraph_t Graph) {
  return destroy(Graph);
}
FERRY_SIM_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Executable) {
  return destroy(Executable);
}

FERRY_SIM_API cudaError_t cudaGraphClone(cudaGraph_t *Out, cudaGraph_t Graph) {
  return api([&] {
    *Out = new CUgraph_st(*Graph);
    for (auto [Copy, Node] : llvm::zip((*Out)->Nodes, Graph->Nodes)) {
      Copy.In = *Out;
      Copy.CloneOf = &Node;
    }
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *Out,
                                                   cudaGraphNode_t Node,
                                                   cudaGraph_t Clone) {
  return api([&] {
    auto Copy = llvm::find_if(Clone->Nodes, [&](const CUgraphNode_st &Each) {
      return Each.CloneOf == Node;
    });
    if (Copy == Clone->Nodes.end())
      return cudaErrorInvalidValue;
    *Out = &*Copy;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphDestroyNode(cudaGraphNode_t Node) {
  return api([&] {
    Node->In->Nodes.remove_if(
        [&](const CUgraphNode_st &Each) { return &Each == Node; });
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphGetNodes(cudaGraph_t Graph,
                                            cudaGraphNode_t *Out,
                                            size_t *Count) {
  size_t Found = 0;
  for (CUgraphNode_st &Node : Graph->Nodes)
    if (!Out)
      ++Found;
    else if (Found < *Count)
      Out[Found++] = &Node;
  *Count = Found;
  return cudaSuccess;
}

FERRY_SIM_API cudaError_t cudaGraphAddKernelNode(
    cudaGraphNode_t *Out, cudaGraph_t Graph, const cudaGraphNode_t *, size_t,
    const cudaKernelNodeParams *Given) {
  return api([&] {
    CUgraphNode_st Node;
    Node.In = Graph;
    cudaError_t Error = makeKernelNode(*Given, Node);
    if (!Error)
      *Out = &Graph->Nodes.emplace_back(std::move(Node));
    return Error;
  });
}

FERRY_SIM_API cudaError_t
cudaGraphKernelNodeGetParams(cudaGraphNode_t Node, cudaKernelNodeParams *Out) {
  return api([&] {
    if (Node->Call)
      *Out = Node->Call->Parameters;
    return Node->Call ? cudaSuccess : cudaErrorInvalidValue;
  });
}

FERRY_SIM_API cudaError_t cudaGraphKernelNodeSetParams(
    cudaGraphNode_t Node, const cudaKernelNodeParams *Given) {
  return api([&] { return makeKernelNode(*Given, *Node); });
}

FERRY_SIM_API cudaError_t cudaGraphExecKernelNodeSetParams(
    cudaGraphExec_t Executable, cudaGraphNode_t Node,
    const cudaKernelNodeParams *Given) {
  return api([&] {
    CUgraphNode_st Changed;
    cudaError_t Error = Executable->Nodes.contains(Node)
                            ? makeKernelNode(*Given, Changed)
                            : cudaErrorInvalidValue;
    if (!Error)
      Executable->Nodes[Node] = Changed.Run;
    return Error;
  });
}

static cudaError_t addNode(cudaGraphNode_t *Out, cudaGraph_t Graph,
                           const cudaGraphNode_t *Before, size_t Count,
                           cudaGraphNodeParams *Given) {
  return withKernel(Given, [&](const cudaKernelNodeParams *Kernel) {
    return cudaGraphAddKernelNode(Out, Graph, Before, Count, Kernel);
  });
}

#if CUDART_VERSION >= 13000
FERRY_SIM_API cudaError_t cudaGraphAddNode(
    cudaGraphNode_t *Out, cudaGraph_t Graph, const cudaGraphNode_t *Before,
    const cudaGraphEdgeData *, size_t Count, cudaGraphNodeParams *Given) {
  return addNode(Out, Graph, Before, Count, Given);
}
#else
FERRY_SIM_API cudaError_t cudaGraphAddNode(cudaGraphNode_t *Out,
                                           cudaGraph_t Graph,
                                           const cudaGraphNode_t *Before,
                                           size_t Count,
                                           cudaGraphNodeParams *Given) {
  return addNode(Out, Graph, Before, Count, Given);
}
#endif

#if CUDART_VERSION >= 12030 && CUDART_VERSION < 13000
FERRY_SIM_API cudaError_t cudaGraphAddNode_v2(
    cudaGraphNode_t *Out, cudaGraph_t Graph, const cudaGraphNode_t *Before,
    const cudaGraphEdgeData *, size_t Count, cudaGraphNodeParams *Given) {
  return addNode(Out, Graph, Before, Count, Given);
}
#endif

FERRY_SIM_API cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t Node,
                                                 cudaGraphNodeParams *Given) {
  return withKernel(Given, [&](const cudaKernelNodeParams *Kernel) {
    return cudaGraphKernelNodeSetParams(Node, Kernel);
  });
}

FERRY_SIM_API cudaError_t
cudaGraphExecNodeSetParams(cudaGraphExec_t Executable, cudaGraphNode_t Node,
                           cudaGraphNodeParams *Given) {
  return withKernel(Given, [&](const cudaKernelNodeParams *Kernel) {
    return cudaGraphExecKernelNodeSetParams(Executable, Node, Kernel);
  });
}

FERRY_SIM_API cudaError_t cudaGraphInstantiate(cudaGraphExec_t *Out,
                                               cudaGraph_t Graph,
                                               unsigned long long) {
  return api([&] {
    *Out = new CUgraphExec_st(instantiate(*Graph));
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t
cudaGraphExecUpdate(cudaGraphExec_t Executable, cudaGraph_t Graph,
                    cudaGraphExecUpdateResultInfo *Result) {
  return api([&] {
    *Result = {};
    if (Executable->Nodes.size() != Graph->Nodes.size()) {
      Result->result = cudaGraphExecUpdateErrorTopologyChanged;
      return cudaErrorGraphExecUpdateFailure;
    }
    for (auto [Own, Given] : llvm::zip(Executable->Nodes, Graph->Nodes))
      Own.second = Given.Run;
    Executable->UserObjects = Graph->UserObjects;
    return cudaSuccess;
  });
}

static cudaError_t enqueueInTurn(CUgraphExec_st &Executable,
                                 cudaStream_t Stream, Action Run) {
  cudaError_t Error =
      enqueue(Stream, {std::move(Run), nullptr}, Executable.Last);
  if (!Error)
    Executable.Last = findStream(Stream)->Last;
  return Error;
}

FERRY_SIM_API cudaError_t cudaGraphLaunch(cudaGraphExec_t Executable,
                                          cudaStream_t Stream) {
  return api([&] {
    return enqueueInTurn(*Executable, Stream,
                         [Now = *Executable, Device = currentDevice()] {
                           for (const auto &[Node, Run] : Now.Nodes)
                             if (!machine().Devices[Device].Fault)
                               Run();
                         });
  });
}

FERRY_SIM_API cudaError_t cudaGraphUpload(cudaGraphExec_t Executable,
                                          cudaStream_t Stream) {
  return api([&] { return enqueueInTurn(*Executable, Stream, {}); });
}

FERRY_SIM_API cudaError_t cudaUserObjectCreate(cudaUserObject_t *Out,
                                               void *Data, cudaHostFn_t Destroy,
                                               unsigned References, unsigned) {
  return api([&] {
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    auto *Made = *Out = new CUuserObject_st{nullptr, References};
    Made->Life.reset(Data, [Made, Destroy](void *Owned) {
      Destroy(Owned);
      delete Made;
    });
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaUserObjectRelease(cudaUserObject_t Object,
                                                unsigned Count) {
  return api([&] {
    if (!(Object->References -= Count))
      std::exchange(Object->Life, nullptr);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphRetainUserObject(cudaGraph_t Graph,
                                                    cudaUserObject_t Object,
                                                    unsigned Count,
                                                    unsigned Flags) {
  return api([&] {
    Graph->UserObjects.insert(Graph->UserObjects.end(), Count,
                              {Object, Object->Life});
    return Flags & cudaGraphUserObjectMove
               ? cudaUserObjectRelease(Object, Count)
               : cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphReleaseUserObject(cudaGraph_t Graph,
                                                     cudaUserObject_t Object,
                                                     unsigned Count) {
  return api([&] {
    std::vector<OwnedObject> &Owned = Graph->UserObjects;
    for (; Count; --Count) {
      auto Held = llvm::find_if(Owned, [&](const OwnedObject &Each) {
        return Each.Handle == Object;
      });
      if (Held == Owned.end())
        return cudaErrorInvalidValue;
      Owned.erase(Held);
    }
    return cudaSuccess;
  });
}
