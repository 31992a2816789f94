//===- GraphNodeApi.cpp - The parameters of each type of node -------------===//

#include "runtime/sim/Allocations.h"
#include "runtime/sim/Graph.h"
#include "runtime/sim/KernelCall.h"
#include "runtime/sim/Transfers.h"

using namespace ferry;
using namespace ferry::sim;
using Params = cudaGraphNodeParams;

cudaError_t sim::makeOperation(const Params &Given, Operation &Made) {
  Made.Given = Given;
  switch (Given.type) {
  case cudaGraphNodeTypeKernel: {
    const cudaKernelNodeParamsV2 &K = Given.kernel;
    return makeKernelNode({K.func, K.gridDim, K.blockDim, K.sharedMemBytes,
                           K.kernelParams, K.extra},
                          Made);
  }
  case cudaGraphNodeTypeMemcpy:
    FERRY_SIM_TRY(require(!isEmpty(Given.memcpy.copyParams.extent)));
    return makeCopy(Given.memcpy.copyParams, Made);
  case cudaGraphNodeTypeMemset:
    FERRY_SIM_TRY(require(Given.memset.width && Given.memset.height));
    return makeFill(Given.memset, Made);
  case cudaGraphNodeTypeHost:
    Made.Run = [Host = Given.host] {
      runHostFunction([&] { Host.fn(Host.userData); });
    };
    return require(Given.host.fn);
  case cudaGraphNodeTypeGraph:
    FERRY_SIM_TRY(require(CUgraph_st::exists(Given.graph.graph)));
    return require(!Given.graph.graph->hasMemoryNodes(), cudaErrorNotSupported);
  case cudaGraphNodeTypeEmpty:
    return cudaSuccess;
  case cudaGraphNodeTypeWaitEvent:
    return require(CUevent_st::exists(Given.eventWait.event));
  case cudaGraphNodeTypeEventRecord:
    return require(CUevent_st::exists(Given.eventRecord.event));
  case cudaGraphNodeTypeMemAlloc: {
    const cudaMemLocation &Where = Given.alloc.poolProps.location;
    FERRY_SIM_TRY(require(Given.alloc.bytesize &&
                          Where.type == cudaMemLocationTypeDevice &&
                          isDevice(Where.id)));
    return makeGraphAllocation(Given.alloc.bytesize, Where.id, Made);
  }
  case cudaGraphNodeTypeMemFree:
    return makeGraphFree(Given.free.dptr, Made);
  default:
    return unsupported("conditional nodes and external semaphores in graphs");
  }
}

namespace {

/// The parameters that a call has been given for a node, or what is wrong with
/// them.
struct Request {
  Params Given = {};
  cudaError_t Error = cudaSuccess;

  explicit Request(cudaGraphNodeType Type, bool Valid = true)
      : Error(require(Valid)) {
    Given.type = Type;
  }
};

Request anyNode(const Params *Given) {
  Request Made(cudaGraphNodeTypeEmpty, Given);
  if (Given)
    Made.Given = *Given;
  return Made;
}

Request kernelNode(const cudaKernelNodeParams *Given) {
  Request Made(cudaGraphNodeTypeKernel, Given);
  if (Given)
    Made.Given.kernel = {Given->func,         Given->gridDim,
                         Given->blockDim,     Given->sharedMemBytes,
                         Given->kernelParams, Given->extra};
  return Made;
}

Request copyNode(const cudaMemcpy3DParms *Given) {
  Request Made(cudaGraphNodeTypeMemcpy, Given);
  if (Given)
    Made.Given.memcpy = {0, {}, *Given};
  return Made;
}

Request copyNode(void *To, const void *From, size_t Size, cudaMemcpyKind Kind) {
  cudaMemcpy3DParms Copy = linearCopy(To, From, Size, Kind);
  return copyNode(&Copy);
}

Request symbolNode(const SymbolCopy &Given) {
  cudaMemcpy3DParms Copy = {};
  cudaError_t Error = api([&] { return Given.resolve(Copy); });
  Request Made = copyNode(&Copy);
  Made.Error = Error;
  return Made;
}

Request fillNode(const cudaMemsetParams *Given) {
  Request Made(cudaGraphNodeTypeMemset, Given);
  if (Given)
    Made.Given.memset = {Given->dst,         Given->pitch, Given->value,
                         Given->elementSize, Given->width, Given->height};
  return Made;
}

Request hostNode(const cudaHostNodeParams *Given) {
  Request Made(cudaGraphNodeTypeHost, Given);
  if (Given)
    Made.Given.host = {Given->fn, Given->userData};
  return Made;
}

Request childNode(cudaGraph_t Child) {
  Request Made(cudaGraphNodeTypeGraph);
  Made.Given.graph.graph = Child;
  return Made;
}

Request recordNode(cudaEvent_t Event) {
  Request Made(cudaGraphNodeTypeEventRecord);
  Made.Given.eventRecord = {Event};
  return Made;
}

Request waitNode(cudaEvent_t Event) {
  Request Made(cudaGraphNodeTypeWaitEvent);
  Made.Given.eventWait = {Event};
  return Made;
}

cudaError_t addNode(cudaGraphNode_t *Out, cudaGraph_t Graph,
                    const cudaGraphNode_t *After, size_t Count,
                    const Request &Asked) {
  return api([&] {
    FERRY_SIM_TRY(Asked.Error);
    FERRY_SIM_TRY(require(Out && CUgraph_st::exists(Graph) &&
                          Graph->holds(After, Count)));
    FERRY_SIM_TRY(require(Asked.Given.type != cudaGraphNodeTypeGraph ||
                          Asked.Given.graph.graph != Graph));
    Operation Made;
    FERRY_SIM_TRY(makeOperation(Asked.Given, Made));
    *Out = Graph->add(std::move(Made), {After, Count});
    return cudaSuccess;
  });
}

/// Makes what is to replace the operation of \p Node.
cudaError_t remake(cudaGraphNode_t Node, const Request &Asked,
                   Operation &Made) {
  FERRY_SIM_TRY(Asked.Error);
  FERRY_SIM_TRY(require(CUgraphNode_st::exists(Node) &&
                        Node->type() == Asked.Given.type &&
                        !Node->Does.Memory));
  return makeOperation(Asked.Given, Made);
}

cudaError_t setNode(cudaGraphNode_t Node, const Request &Asked) {
  return api([&] {
    Operation Made;
    FERRY_SIM_TRY(remake(Node, Asked, Made));
    Node->set(std::move(Made));
    return cudaSuccess;
  });
}

cudaError_t setNode(cudaGraphExec_t Executable, cudaGraphNode_t Node,
                    const Request &Asked) {
  return api([&] {
    Operation Made;
    FERRY_SIM_TRY(remake(Node, Asked, Made));
    return setInExecutable(Executable, Node, std::move(Made));
  });
}

/// Answers with what \p Read finds in a node of the type \p Type.
template <class T, class Reader>
cudaError_t get(cudaGraphNode_t Node, cudaGraphNodeType Type, T *Out,
                Reader Read) {
  return api([&] {
    FERRY_SIM_TRY(
        require(CUgraphNode_st::exists(Node) && Node->type() == Type));
    return answer(Out, T(Read(Node->Does.Given)));
  });
}

cudaError_t addAnyNode(cudaGraphNode_t *Out, cudaGraph_t Graph,
                       const cudaGraphNode_t *After, size_t Count,
                       Params *Given) {
  return api([&] {
    FERRY_SIM_TRY(addNode(Out, Graph, After, Count, anyNode(Given)));
    // The address of an allocation and the copy of a child graph are results.
    *Given = (*Out)->Does.Given;
    return cudaSuccess;
  });
}

} // namespace

/// Defines the calls that add a node, change it, and change it in an executable
/// graph. Each ends in the parameters that follow \p Asked.
#define FERRY_ADD(Name, Asked, ...)                                            \
  FERRY_SIM_API cudaError_t cudaGraphAdd##Name(                                \
      cudaGraphNode_t *Out, cudaGraph_t Graph, const cudaGraphNode_t *After,   \
      size_t Count, __VA_ARGS__) {                                             \
    return addNode(Out, Graph, After, Count, Asked);                           \
  }
#define FERRY_SET(Name, Asked, ...)                                            \
  FERRY_SIM_API cudaError_t cudaGraph##Name(cudaGraphNode_t Node,              \
                                            __VA_ARGS__) {                     \
    return setNode(Node, Asked);                                               \
  }
#define FERRY_SET_EXEC(Name, Asked, ...)                                       \
  FERRY_SIM_API cudaError_t cudaGraphExec##Name(                               \
      cudaGraphExec_t Executable, cudaGraphNode_t Node, __VA_ARGS__) {         \
    return setNode(Executable, Node, Asked);                                   \
  }
#define FERRY_NODE(Add, Set, ...)                                              \
  FERRY_ADD(Add, __VA_ARGS__)                                                  \
  FERRY_SET(Set, __VA_ARGS__) FERRY_SET_EXEC(Set, __VA_ARGS__)

FERRY_NODE(KernelNode, KernelNodeSetParams, kernelNode(Given),
           const cudaKernelNodeParams *Given)
FERRY_NODE(MemcpyNode, MemcpyNodeSetParams, copyNode(Given),
           const cudaMemcpy3DParms *Given)
FERRY_NODE(MemcpyNode1D, MemcpyNodeSetParams1D, copyNode(To, From, Size, Kind),
           void *To, const void *From, size_t Size, cudaMemcpyKind Kind)
FERRY_NODE(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
           symbolNode({Symbol, Offset, From, Size, Kind, /*ToSymbol=*/true}),
           const void *Symbol, const void *From, size_t Size, size_t Offset,
           cudaMemcpyKind Kind)
FERRY_NODE(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
           symbolNode({Symbol, Offset, To, Size, Kind, /*ToSymbol=*/false}),
           void *To, const void *Symbol, size_t Size, size_t Offset,
           cudaMemcpyKind Kind)
FERRY_NODE(MemsetNode, MemsetNodeSetParams, fillNode(Given),
           const cudaMemsetParams *Given)
FERRY_NODE(HostNode, HostNodeSetParams, hostNode(Given),
           const cudaHostNodeParams *Given)
FERRY_NODE(EventRecordNode, EventRecordNodeSetEvent, recordNode(Event),
           cudaEvent_t Event)
FERRY_NODE(EventWaitNode, EventWaitNodeSetEvent, waitNode(Event),
           cudaEvent_t Event)
FERRY_ADD(ChildGraphNode, childNode(Child), cudaGraph_t Child)
FERRY_SET_EXEC(ChildGraphNodeSetParams, childNode(Child), cudaGraph_t Child)
FERRY_SET(NodeSetParams, anyNode(Given), Params *Given)
FERRY_SET_EXEC(NodeSetParams, anyNode(Given), Params *Given)

FERRY_SIM_API cudaError_t cudaGraphAddNode(
    cudaGraphNode_t *Out, cudaGraph_t Graph, const cudaGraphNode_t *After,
    FERRY_EDGE_DATA(const cudaGraphEdgeData *) size_t Count, Params *Given) {
  return addAnyNode(Out, Graph, After, Count, Given);
}

#if CUDART_VERSION >= 12030 && CUDART_VERSION < 13000
FERRY_SIM_API cudaError_t cudaGraphAddNode_v2(cudaGraphNode_t *Out,
                                              cudaGraph_t Graph,
                                              const cudaGraphNode_t *After,
                                              const cudaGraphEdgeData *,
                                              size_t Count, Params *Given) {
  return addAnyNode(Out, Graph, After, Count, Given);
}
#endif

FERRY_SIM_API cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *Out,
                                                cudaGraph_t Graph,
                                                const cudaGraphNode_t *After,
                                                size_t Count) {
  return addNode(Out, Graph, After, Count, Request(cudaGraphNodeTypeEmpty));
}

FERRY_SIM_API cudaError_t cudaGraphAddMemAllocNode(
    cudaGraphNode_t *Out, cudaGraph_t Graph, const cudaGraphNode_t *After,
    size_t Count, cudaMemAllocNodeParams *Given) {
  return api([&] {
    FERRY_SIM_TRY(require(Given));
    Request Asked(cudaGraphNodeTypeMemAlloc);
    Asked.Given.alloc = {Given->poolProps, nullptr, 0, Given->bytesize,
                         nullptr};
    FERRY_SIM_TRY(addNode(Out, Graph, After, Count, Asked));
    Given->dptr = (*Out)->Does.Given.alloc.dptr;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *Out,
                                                  cudaGraph_t Graph,
                                                  const cudaGraphNode_t *After,
                                                  size_t Count, void *Pointer) {
  Request Asked(cudaGraphNodeTypeMemFree);
  Asked.Given.free = {Pointer};
  return addNode(Out, Graph, After, Count, Asked);
}

FERRY_SIM_API cudaError_t
cudaGraphKernelNodeGetParams(cudaGraphNode_t Node, cudaKernelNodeParams *Out) {
  return get(Node, cudaGraphNodeTypeKernel, Out,
             [&](Params &) { return Node->Does.Call->Parameters; });
}
FERRY_SIM_API cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t Node,
                                                       cudaMemcpy3DParms *Out) {
  return get(Node, cudaGraphNodeTypeMemcpy, Out,
             [](Params &P) { return P.memcpy.copyParams; });
}
FERRY_SIM_API cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t Node,
                                                       cudaMemsetParams *Out) {
  return get(Node, cudaGraphNodeTypeMemset, Out, [](Params &P) {
    const cudaMemsetParamsV2 &M = P.memset;
    return cudaMemsetParams{M.dst,         M.pitch, M.value,
                            M.elementSize, M.width, M.height};
  });
}
FERRY_SIM_API cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t Node,
                                                     cudaHostNodeParams *Out) {
  return get(Node, cudaGraphNodeTypeHost, Out, [](Params &P) {
    return cudaHostNodeParams{P.host.fn, P.host.userData};
  });
}
FERRY_SIM_API cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t Node,
                                                          cudaGraph_t *Out) {
  return get(Node, cudaGraphNodeTypeGraph, Out,
             [](Params &P) { return P.graph.graph; });
}
FERRY_SIM_API cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t Node,
                                                           cudaEvent_t *Out) {
  return get(Node, cudaGraphNodeTypeEventRecord, Out,
             [](Params &P) { return P.eventRecord.event; });
}
FERRY_SIM_API cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t Node,
                                                         cudaEvent_t *Out) {
  return get(Node, cudaGraphNodeTypeWaitEvent, Out,
             [](Params &P) { return P.eventWait.event; });
}
FERRY_SIM_API cudaError_t cudaGraphMemAllocNodeGetParams(
    cudaGraphNode_t Node, cudaMemAllocNodeParams *Out) {
  return get(Node, cudaGraphNodeTypeMemAlloc, Out, [](Params &P) {
    return cudaMemAllocNodeParams{P.alloc.poolProps, nullptr, 0,
                                  P.alloc.bytesize, P.alloc.dptr};
  });
}
FERRY_SIM_API cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t Node,
                                                        void *Out) {
  return get(Node, cudaGraphNodeTypeMemFree, static_cast<void **>(Out),
             [](Params &P) { return P.free.dptr; });
}
