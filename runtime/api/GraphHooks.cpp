//===- GraphHooks.cpp - The hooks for explicit graph nodes ----------------===//
//
// A node has the values of the moment when its parameters were set, unless
// those came from a node; see NodeArguments.h.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/ExecutableBuffers.h"
#include "runtime/capture/KernelLimits.h"
#include "runtime/capture/LaunchBuilder.h"
#include "runtime/registry/Registry.h"

using namespace ferry::rt;

namespace {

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

  FERRY_TRY(allowDefaultSharedMemory(*P));
  auto Builder = LaunchBuilder::get();
  RetainedBuffers Kept;
  FERRY_TRY(Builder->prepareNode(
      *P, KernelOf(*Given).kernelParams,
      {KernelOf(*Given).blockDim, KernelOf(*Given).sharedMemBytes}, Kept));
  std::remove_const_t<Parameters> Changed = *Given;
  KernelOf(Changed).func = const_cast<void *>(Builder->kernel());
  KernelOf(Changed).kernelParams = Builder->arguments();
  FERRY_TRY(Set(&Changed));
  return Keep(P->Api, std::move(Kept));
}

auto keepIn(cudaGraph_t Graph, cudaGraphNode_t *Added) {
  return [Graph, Added](const Cuda &Api, RetainedBuffers Kept) {
    Attachment Owner;
    FERRY_TRY(attachToGraph(Api, Graph, std::move(Kept), Owner));
    addNode(*Added, Owner);
    return cudaSuccess;
  };
}

auto keepIn(cudaGraphNode_t Node) {
  return [Node](const Cuda &, RetainedBuffers Kept) {
    return replaceNodeBuffers(Node, std::move(Kept));
  };
}

auto keepIn(cudaGraphExec_t Executable, cudaGraphNode_t Node) {
  return [Executable, Node](const Cuda &Api, RetainedBuffers Kept) {
    return replaceExecutableBuffers(Api, Executable, Node, std::move(Kept));
  };
}

} // namespace

FERRY_EXPORT cudaError_t ferry_add_kernel_node(
    cudaGraphNode_t *Node, cudaGraph_t Graph, const cudaGraphNode_t *Before,
    size_t Count, const cudaKernelNodeParams *Given,
    decltype(&cudaGraphAddKernelNode) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, Graph, Before, Count, P); },
      keepIn(Graph, Node));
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
      keepIn(Graph, Node));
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
      keepIn(Graph, Node));
}

FERRY_EXPORT cudaError_t
ferry_set_kernel_node(cudaGraphNode_t Node, const cudaKernelNodeParams *Given,
                      decltype(&cudaGraphKernelNodeSetParams) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, P); }, keepIn(Node));
}

FERRY_EXPORT cudaError_t
ferry_set_node(cudaGraphNode_t Node, cudaGraphNodeParams *Given,
               decltype(&cudaGraphNodeSetParams) Original, int) {
  return withCarrier(
      Given, [&](auto *P) { return Original(Node, P); }, keepIn(Node));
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

FERRY_EXPORT cudaError_t
ferry_get_kernel_node(cudaGraphNode_t Node, cudaKernelNodeParams *Found,
                      decltype(&cudaGraphKernelNodeGetParams) Original, int) {
  FERRY_TRY(Original(Node, Found));
  const Plan *P = nullptr;
  FERRY_TRY(findPlan(Found->func, P));
  // Code that Ferry has not compiled may have added the kernel itself.
  if (!P || !Found->kernelParams)
    return cudaSuccess;
  if (const VariantSet *Variants = VariantSet::of(*P);
      Found->func != P->Launched && !(Variants && Variants->has(Found->func)))
    return cudaSuccess;
  Found->func = const_cast<void *>(P->Handle);
  return getNodeArguments(Node, *P, Found->kernelParams);
}

FERRY_EXPORT cudaError_t ferry_clone_graph(cudaGraph_t *Clone,
                                           cudaGraph_t Graph,
                                           decltype(&cudaGraphClone) Original,
                                           int) {
  FERRY_TRY(Original(Clone, Graph));
  addClonedNodes(Graph, *Clone);
  return cudaSuccess;
}

FERRY_EXPORT cudaError_t ferry_destroy_node(
    cudaGraphNode_t Node, decltype(&cudaGraphDestroyNode) Original, int) {
  FERRY_TRY(Original(Node));
  forgetNodeArguments(Node);
  removeNode(Node);
  return cudaSuccess;
}

FERRY_EXPORT cudaError_t ferry_destroy_graph(
    cudaGraph_t Graph, decltype(&cudaGraphDestroy) Original, int) {
  for (cudaGraphNode_t Node : removeGraph(Graph))
    forgetNodeArguments(Node);
  return Original(Graph);
}

FERRY_EXPORT cudaError_t ferry_destroy_exec(
    cudaGraphExec_t Executable, decltype(&cudaGraphExecDestroy) Original, int) {
  return destroyExecutable(Executable, Original);
}
