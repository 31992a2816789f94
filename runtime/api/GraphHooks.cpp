//===- GraphHooks.cpp - The hooks for explicit graph nodes ----------------===//
//
// A node has the values of the moment when its parameters were set. The buffers
// of a new node belong to its graph. CUDA cannot tell which graph a node is in,
// so the buffers of an updated node are kept here.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/LaunchBuilder.h"
#include "runtime/registry/Registry.h"

#include <map>

using namespace ferry::rt;

namespace {

/// Replaced buffers may be in use by a graph that is running. When there are
/// this many, the device is waited for.
constexpr size_t MaxReplaced = 64;

struct UpdatedNodes {
  std::mutex Lock;
  /// Any executable graph may have been made from these, so they stay.
  RetainedBuffers OfGraphs;
  std::map<cudaGraphExec_t, std::map<cudaGraphNode_t, RetainedBuffers>>
      OfExecutables;
  std::map<DeviceContext *, RetainedBuffers> Replaced;

  void retire(RetainedBuffers &Old) {
    for (std::shared_ptr<PersistentBuffer> &Buffer : Old)
      Replaced[&Buffer->context()].push_back(std::move(Buffer));
  }
};

UpdatedNodes &updatedNodes() {
  static UpdatedNodes &Only = *new UpdatedNodes;
  return Only;
}

/// Calls \p Set with a copy of \p Given that names the carrier and its
/// arguments, and then \p Keep with the buffers that those point to.
template <class Parameters, class Setter, class Keeper>
cudaError_t withCarrier(Parameters *Given, Setter Set, Keeper Keep) {
  auto KernelOf = [](auto &X) -> auto & {
    if constexpr (std::is_const_v<Parameters>)
      return X;
    else
      return X.kernel;
  };
  const Plan *P = nullptr;
  bool IsKernel = Given;
  if constexpr (!std::is_const_v<Parameters>)
    IsKernel = Given && Given->type == cudaGraphNodeTypeKernel;
  if (IsKernel)
    FERRY_TRY(findPlan(KernelOf(*Given).func, P));
  if (!P)
    return Set(Given);

  auto Builder = LaunchBuilder::get();
  RetainedBuffers Kept;
  FERRY_TRY(Builder->prepareNode(*P, KernelOf(*Given).kernelParams, Kept));
  std::remove_const_t<Parameters> Changed = *Given;
  KernelOf(Changed).func = const_cast<void *>(P->Launched);
  KernelOf(Changed).kernelParams = Builder->arguments();
  FERRY_TRY(Set(&Changed));
  return Keep(P->Api, std::move(Kept));
}

auto keepIn(cudaGraph_t Graph) {
  return [Graph](const Cuda &Api, RetainedBuffers Kept) {
    return attachToGraph(Api, Graph, std::move(Kept));
  };
}

cudaError_t keepUntilExit(const Cuda &, const RetainedBuffers &Kept) {
  UpdatedNodes &All = updatedNodes();
  std::lock_guard Guard(All.Lock);
  All.OfGraphs.insert(All.OfGraphs.end(), Kept.begin(), Kept.end());
  return cudaSuccess;
}

auto keepIn(cudaGraphExec_t Executable, cudaGraphNode_t Node) {
  return [Executable, Node](const Cuda &Api, RetainedBuffers Kept) {
    if (Kept.empty())
      return cudaSuccess;
    UpdatedNodes &All = updatedNodes();
    std::lock_guard Guard(All.Lock);
    RetainedBuffers &Replaced = All.Replaced[&Kept.front()->context()];
    All.OfExecutables[Executable][Node].swap(Kept);
    All.retire(Kept);
    if (Replaced.size() >= MaxReplaced) {
      FERRY_TRY(Api.DeviceSynchronize());
      Replaced.clear();
    }
    return cudaSuccess;
  };
}

} // namespace

FERRY_EXPORT cudaError_t ferry_add_kernel_node(
    cudaGraphNode_t *Node, cudaGraph_t Graph, const cudaGraphNode_t *Before,
    size_t Count, const cudaKernelNodeParams *Given,
    decltype(&cudaGraphAddKernelNode) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, Graph, Before, Count, P); },
      keepIn(Graph));
}

/// cudaGraphAddNode of CUDA 12.
FERRY_EXPORT cudaError_t ferry_add_node_v1(
    cudaGraphNode_t *Node, cudaGraph_t Graph, const cudaGraphNode_t *Before,
    size_t Count, cudaGraphNodeParams *Given,
    cudaError_t (*Original)(cudaGraphNode_t *, cudaGraph_t,
                            const cudaGraphNode_t *, size_t,
                            cudaGraphNodeParams *),
    int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, Graph, Before, Count, P); },
      keepIn(Graph));
}

/// cudaGraphAddNode of CUDA 13, which CUDA 12 calls cudaGraphAddNode_v2.
/// Objects with registration records of version 1 call ferry_add_node with
/// either signature, so a runtime for CUDA 12 must not define it.
#if CUDART_VERSION >= 13000
#define FERRY_ADD_NODE ferry_add_node
#else
#define FERRY_ADD_NODE ferry_add_node_v2
#endif
FERRY_EXPORT cudaError_t FERRY_ADD_NODE(
    cudaGraphNode_t *Node, cudaGraph_t Graph, const cudaGraphNode_t *Before,
    const void *Edges, size_t Count, cudaGraphNodeParams *Given,
    cudaError_t (*Original)(cudaGraphNode_t *, cudaGraph_t,
                            const cudaGraphNode_t *, const void *, size_t,
                            cudaGraphNodeParams *),
    int) {
  return withCarrier(
      Given,
      [&](auto *P) { return Original(Node, Graph, Before, Edges, Count, P); },
      keepIn(Graph));
}

FERRY_EXPORT cudaError_t
ferry_set_kernel_node(cudaGraphNode_t Node, const cudaKernelNodeParams *Given,
                      decltype(&cudaGraphKernelNodeSetParams) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, P); }, keepUntilExit);
}

FERRY_EXPORT cudaError_t
ferry_set_node(cudaGraphNode_t Node, cudaGraphNodeParams *Given,
               decltype(&cudaGraphNodeSetParams) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, P); }, keepUntilExit);
}

FERRY_EXPORT cudaError_t ferry_set_exec_kernel_node(
    cudaGraphExec_t Executable, cudaGraphNode_t Node,
    const cudaKernelNodeParams *Given,
    decltype(&cudaGraphExecKernelNodeSetParams) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Executable, Node, P); },
      keepIn(Executable, Node));
}

FERRY_EXPORT cudaError_t
ferry_set_exec_node(cudaGraphExec_t Executable, cudaGraphNode_t Node,
                    cudaGraphNodeParams *Given,
                    decltype(&cudaGraphExecNodeSetParams) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Executable, Node, P); },
      keepIn(Executable, Node));
}

FERRY_EXPORT cudaError_t ferry_destroy_exec(
    cudaGraphExec_t Executable, decltype(&cudaGraphExecDestroy) Original, int) {
  UpdatedNodes &All = updatedNodes();
  if (std::lock_guard Guard(All.Lock); All.OfExecutables.count(Executable)) {
    for (auto &[Node, Kept] : All.OfExecutables[Executable])
      All.retire(Kept);
    All.OfExecutables.erase(Executable);
  }
  return Original(Executable);
}
