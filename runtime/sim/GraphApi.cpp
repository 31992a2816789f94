//===- GraphApi.cpp - Graphs, their edges and their user objects ----------===//

#include "runtime/sim/Graph.h"

#include "llvm/ADT/STLExtras.h"

using namespace ferry::sim;
using NodeList = std::vector<cudaGraphNode_t>;

struct CUuserObject_st : Handle<CUuserObject_st> {
  explicit CUuserObject_st(unsigned References) : References(References) {}

  /// The last owner of this runs the destructor, and ends the handle.
  std::weak_ptr<void> Life;
  /// The program's references, which own Life through Held.
  unsigned References;
  std::shared_ptr<void> Held;
};

/// Runs the body of an API function if \p Object exists.
template <class T>
static cudaError_t with(T *Object, llvm::function_ref<cudaError_t()> Body) {
  return api(
      [&] { return T::exists(Object) ? Body() : cudaErrorInvalidValue; });
}

/// Stores as many of \p All as there is room for, or counts them if \p Out is
/// null.
static cudaError_t list(const NodeList &All, cudaGraphNode_t *Out,
#if CUDART_VERSION >= 13000
                        cudaGraphEdgeData *Edges,
#endif
                        size_t *Count) {
  FERRY_SIM_TRY(require(Count && (!Out || *Count)));
  for (size_t I = 0; Out && I < *Count; ++I) {
    Out[I] = I < All.size() ? All[I] : nullptr;
#if CUDART_VERSION >= 13000
    if (Edges)
      Edges[I] = {};
#endif
  }
  *Count = Out ? std::min(*Count, All.size()) : All.size();
  return cudaSuccess;
}

static NodeList nodesOf(const CUgraph_st &Graph,
                        llvm::function_ref<bool(CUgraphNode_st &)> Wanted) {
  NodeList Found;
  for (const auto &Node : Graph.Nodes)
    if (Wanted(*Node))
      Found.push_back(Node.get());
  return Found;
}

FERRY_SIM_API cudaError_t cudaGraphCreate(cudaGraph_t *Out, unsigned Flags) {
  return api([&] {
    FERRY_SIM_TRY(require(Out && !Flags));
    *Out = new CUgraph_st;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphDestroy(cudaGraph_t Graph) {
  return with(Graph, [&] {
    FERRY_SIM_TRY(require(!Graph->Lent, cudaErrorIllegalState));
    delete Graph;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphClone(cudaGraph_t *Out, cudaGraph_t Graph) {
  return with(Graph, [&] {
    FERRY_SIM_TRY(require(Out));
    FERRY_SIM_TRY(require(!Graph->hasMemoryNodes(), cudaErrorNotSupported));
    *Out = Graph->clone().release();
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *Out,
                                                   cudaGraphNode_t Node,
                                                   cudaGraph_t Clone) {
  return with(Clone, [&] {
    FERRY_SIM_TRY(require(CUgraphNode_st::exists(Node)));
    NodeList Copies =
        nodesOf(*Clone, [&](auto &Each) { return Each.CloneOf == Node->Id; });
    return Copies.empty() ? cudaErrorInvalidValue : answer(Out, Copies.front());
  });
}

FERRY_SIM_API cudaError_t cudaGraphDestroyNode(cudaGraphNode_t Node) {
  return with(Node, [&] {
    CUgraph_st &Graph = Node->In;
    FERRY_SIM_TRY(require(!Graph.hasMemoryNodes(), cudaErrorNotSupported));
    for (const auto &Each : Graph.Nodes)
      llvm::erase(Each->After, Node);
    llvm::erase_if(Graph.Nodes, [&](auto &Each) { return Each.get() == Node; });
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphNodeGetType(cudaGraphNode_t Node,
                                               cudaGraphNodeType *Out) {
  return with(Node, [&] { return answer(Out, Node->type()); });
}

FERRY_SIM_API cudaError_t cudaGraphGetNodes(cudaGraph_t Graph,
                                            cudaGraphNode_t *Out,
                                            size_t *Count) {
  return with(Graph, [&] {
    NodeList All = nodesOf(*Graph, [](auto &) { return true; });
    return list(All, Out, FERRY_EDGE_DATA(nullptr) Count);
  });
}

FERRY_SIM_API cudaError_t cudaGraphGetRootNodes(cudaGraph_t Graph,
                                                cudaGraphNode_t *Out,
                                                size_t *Count) {
  return with(Graph, [&] {
    NodeList Roots =
        nodesOf(*Graph, [](auto &Node) { return Node.After.empty(); });
    return list(Roots, Out, FERRY_EDGE_DATA(nullptr) Count);
  });
}

FERRY_SIM_API cudaError_t cudaGraphNodeGetDependencies(
    cudaGraphNode_t Node, cudaGraphNode_t *Out,
    FERRY_EDGE_DATA(cudaGraphEdgeData *Edges) size_t *Count) {
  return with(Node, [&] {
    return list(Node->After, Out, FERRY_EDGE_DATA(Edges) Count);
  });
}

FERRY_SIM_API cudaError_t cudaGraphNodeGetDependentNodes(
    cudaGraphNode_t Node, cudaGraphNode_t *Out,
    FERRY_EDGE_DATA(cudaGraphEdgeData *Edges) size_t *Count) {
  return with(Node, [&] {
    NodeList Later = nodesOf(Node->In, [&](auto &Each) {
      return llvm::is_contained(Each.After, Node);
    });
    return list(Later, Out, FERRY_EDGE_DATA(Edges) Count);
  });
}

FERRY_SIM_API cudaError_t
cudaGraphGetEdges(cudaGraph_t Graph, cudaGraphNode_t *From, cudaGraphNode_t *To,
                  FERRY_EDGE_DATA(cudaGraphEdgeData *Edges) size_t *Count) {
  return with(Graph, [&] {
    FERRY_SIM_TRY(require(Count && !From == !To));
    NodeList Tails, Heads;
    for (const auto &Node : Graph->Nodes) {
      llvm::append_range(Tails, Node->After);
      Heads.resize(Tails.size(), Node.get());
    }
    size_t Room = *Count;
    FERRY_SIM_TRY(list(Tails, From, FERRY_EDGE_DATA(Edges) & Room));
    return list(Heads, To, FERRY_EDGE_DATA(nullptr) Count);
  });
}

/// Adds or removes all the edges, or none of them.
static cudaError_t setEdges(cudaGraph_t Graph, const cudaGraphNode_t *From,
                            const cudaGraphNode_t *To, size_t Count, bool Add) {
  return with(Graph, [&] {
    FERRY_SIM_TRY(require(!Count || (From && To)));
    FERRY_SIM_TRY(
        require(Add || !Graph->hasMemoryNodes(), cudaErrorNotSupported));
    llvm::DenseSet<std::pair<cudaGraphNode_t, cudaGraphNode_t>> Seen;
    for (size_t I = 0; I < Count; ++I) {
      cudaGraphNode_t Ends[] = {From[I], To[I]};
      FERRY_SIM_TRY(require(Graph->holds(Ends, 2) &&
                            Seen.insert({From[I], To[I]}).second &&
                            llvm::is_contained(To[I]->After, From[I]) != Add));
    }
    for (size_t I = 0; I < Count; ++I)
      if (Add)
        To[I]->After.push_back(From[I]);
      else
        llvm::erase(To[I]->After, From[I]);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphAddDependencies(
    cudaGraph_t Graph, const cudaGraphNode_t *From, const cudaGraphNode_t *To,
    FERRY_EDGE_DATA(const cudaGraphEdgeData *) size_t Count) {
  return setEdges(Graph, From, To, Count, /*Add=*/true);
}

FERRY_SIM_API cudaError_t cudaGraphRemoveDependencies(
    cudaGraph_t Graph, const cudaGraphNode_t *From, const cudaGraphNode_t *To,
    FERRY_EDGE_DATA(const cudaGraphEdgeData *) size_t Count) {
  return setEdges(Graph, From, To, Count, /*Add=*/false);
}

FERRY_SIM_API cudaError_t cudaUserObjectCreate(cudaUserObject_t *Out,
                                               void *Data, cudaHostFn_t Destroy,
                                               unsigned References,
                                               unsigned Flags) {
  return api([&] {
    FERRY_SIM_TRY(require(Out && Destroy && References &&
                          Flags == cudaUserObjectNoDestructorSync));
    if (injectFailure())
      return cudaErrorMemoryAllocation;
    auto *Made = *Out = new CUuserObject_st(References);
    Made->Held.reset(Made, [Data, Destroy](CUuserObject_st *Ended) {
      runHostFunction([&] { Destroy(Data); });
      delete Ended;
    });
    Made->Life = Made->Held;
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaUserObjectRetain(cudaUserObject_t Object,
                                               unsigned Count) {
  return with(Object, [&] {
    FERRY_SIM_TRY(require(Count));
    Object->References += Count;
    Object->Held = Object->Life.lock();
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaUserObjectRelease(cudaUserObject_t Object,
                                                unsigned Count) {
  return with(Object, [&] {
    FERRY_SIM_TRY(require(Count && Count <= Object->References));
    if (!(Object->References -= Count))
      std::exchange(Object->Held, nullptr);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphRetainUserObject(cudaGraph_t Graph,
                                                    cudaUserObject_t Object,
                                                    unsigned Count,
                                                    unsigned Flags) {
  return with(Graph, [&] {
    FERRY_SIM_TRY(require(CUuserObject_st::exists(Object) && Count &&
                          Flags <= cudaGraphUserObjectMove));
    OwnedObject Owned = {Object, Object->Life.lock()};
    if (Flags)
      FERRY_SIM_TRY(cudaUserObjectRelease(Object, Count));
    Graph->UserObjects.insert(Graph->UserObjects.end(), Count, Owned);
    return cudaSuccess;
  });
}

FERRY_SIM_API cudaError_t cudaGraphReleaseUserObject(cudaGraph_t Graph,
                                                     cudaUserObject_t Object,
                                                     unsigned Count) {
  return with(Graph, [&] {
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
