//===- NodeBuffers.cpp - Who owns the buffers of graph nodes --------------===//
//
// CUDA cannot tell which graph a node is in, and the calls that update a node
// do not say. So that is recorded when the node is added, captured or cloned.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/NodeBuffers.h"

#include <map>
#include <set>
#include <utility>

using namespace ferry;
using namespace ferry::rt;

namespace {

struct Nodes {
  std::mutex Lock;
  std::map<cudaGraphNode_t, Attachment> Owners;
  std::map<cudaGraph_t, std::set<cudaGraphNode_t>> OfGraph;
  std::set<std::shared_ptr<PersistentBuffer>> OfUnknownGraphs;

  /// A graph that other code has destroyed leaves entries that have expired.
  Attachment *find(cudaGraphNode_t Node) {
    auto Known = Owners.find(Node);
    return Known == Owners.end() || Known->second.Buffers.expired()
               ? nullptr
               : &Known->second;
  }
  void remove(cudaGraphNode_t Node) {
    auto Known = Owners.find(Node);
    if (Known == Owners.end())
      return;
    auto Siblings = OfGraph.find(Known->second.Graph);
    Siblings->second.erase(Node);
    if (Siblings->second.empty())
      OfGraph.erase(Siblings);
    Owners.erase(Known);
  }
  void add(cudaGraphNode_t Node, const Attachment &Owner) {
    remove(Node);
    Owners[Node] = Owner;
    OfGraph[Owner.Graph].insert(Node);
  }
  std::vector<cudaGraphNode_t> list(cudaGraph_t Graph) const {
    auto Known = OfGraph.find(Graph);
    if (Known == OfGraph.end())
      return {};
    return {Known->second.begin(), Known->second.end()};
  }
};

Nodes &nodes() {
  static Nodes &Only = *new Nodes;
  return Only;
}

cudaError_t detach(const Attachment &Old) {
  const Cuda &Api = *Old.Api;
  return Api.has(Api.GraphReleaseUserObject)
             ? Api.GraphReleaseUserObject(Old.Graph, Old.Object, 1)
             : cudaSuccess;
}

} // namespace

cudaError_t rt::attachToGraph(const Cuda &Api, cudaGraph_t Graph,
                              RetainedBuffers Kept, Attachment &Made) {
  using Holder = std::shared_ptr<const RetainedBuffers>;
  auto Owned = std::make_unique<Holder>(
      std::make_shared<const RetainedBuffers>(std::move(Kept)));
  Made = {&Api, Graph, nullptr, *Owned};
  FERRY_TRY(Api.UserObjectCreate(
      &Made.Object, Owned.get(),
      [](void *P) { delete static_cast<Holder *>(P); }, 1,
      cudaUserObjectNoDestructorSync));
  Owned.release(); // NOLINT(bugprone-unused-return-value): CUDA owns it now.
  cudaError_t Error =
      Api.GraphRetainUserObject(Graph, Made.Object, 1, cudaGraphUserObjectMove);
  if (Error)
    Api.UserObjectRelease(Made.Object, 1);
  return Error;
}

void rt::addNode(cudaGraphNode_t Node, const Attachment &Owner) {
  std::lock_guard Guard(nodes().Lock);
  nodes().add(Node, Owner);
}

void rt::addClonedNodes(cudaGraph_t Original, cudaGraph_t Clone) {
  Nodes &All = nodes();
  std::lock_guard Guard(All.Lock);
  for (cudaGraphNode_t Node : All.list(Original)) {
    const Attachment *Owner = All.find(Node);
    cudaGraphNode_t Copy = nullptr;
    if (Owner && Owner->Api->has(Owner->Api->GraphNodeFindInClone) &&
        !Owner->Api->GraphNodeFindInClone(&Copy, Node, Clone))
      All.add(Copy, {Owner->Api, Clone, Owner->Object, Owner->Buffers});
  }
}

std::shared_ptr<const RetainedBuffers> rt::buffersOf(cudaGraphNode_t Node) {
  std::lock_guard Guard(nodes().Lock);
  const Attachment *Owner = nodes().find(Node);
  return Owner ? Owner->Buffers.lock() : nullptr;
}

cudaError_t rt::replaceNodeBuffers(cudaGraphNode_t Node, RetainedBuffers Kept) {
  Nodes &All = nodes();
  std::lock_guard Guard(All.Lock);
  Attachment *Owner = All.find(Node);
  Attachment New;
  cudaError_t Error =
      Owner ? attachToGraph(*Owner->Api, Owner->Graph, Kept, New) : cudaSuccess;
  if (Owner && !Error)
    return detach(std::exchange(*Owner, New));
  All.OfUnknownGraphs.insert(Kept.begin(), Kept.end());
  return Error;
}

void rt::removeNode(cudaGraphNode_t Node) {
  std::lock_guard Guard(nodes().Lock);
  if (const Attachment *Owner = nodes().find(Node))
    detach(*Owner);
  nodes().remove(Node);
}

std::vector<cudaGraphNode_t> rt::removeGraph(cudaGraph_t Graph) {
  std::lock_guard Guard(nodes().Lock);
  std::vector<cudaGraphNode_t> Gone = nodes().list(Graph);
  for (cudaGraphNode_t Node : Gone)
    nodes().remove(Node);
  return Gone;
}
