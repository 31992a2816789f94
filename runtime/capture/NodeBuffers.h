//===- NodeBuffers.h - Who owns the buffers of graph nodes ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_NODEBUFFERS_H
#define FERRY_RUNTIME_CAPTURE_NODEBUFFERS_H

#include "runtime/memory/DeviceContext.h"

namespace ferry::rt {

/// A CUDA user object through which a graph owns buffers. So do its clones, and
/// the executable graphs that are made from it.
struct Attachment {
  const Cuda *Api = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaUserObject_t Object = nullptr;
  /// It expires with the last of those graphs.
  std::weak_ptr<const RetainedBuffers> Buffers;
};
cudaError_t attachToGraph(const Cuda &Api, cudaGraph_t Graph,
                          RetainedBuffers Kept, Attachment &Made);

/// Records that \p Node is in the graph of \p Owner, and uses its buffers.
void addNode(cudaGraphNode_t Node, const Attachment &Owner);
void addClonedNodes(cudaGraph_t Original, cudaGraph_t Clone);
/// The buffers of \p Node, or null if addNode() was not told of it.
std::shared_ptr<const RetainedBuffers> buffersOf(cudaGraphNode_t Node);
/// Gives the graph of \p Node the buffers \p Kept in place of the node's
/// earlier ones. If that graph is not known, they stay until the process ends.
cudaError_t replaceNodeBuffers(cudaGraphNode_t Node, RetainedBuffers Kept);
/// For a node that has been destroyed, while its graph stays.
void removeNode(cudaGraphNode_t Node);
/// For a graph that is about to be destroyed. \returns its known nodes.
std::vector<cudaGraphNode_t> removeGraph(cudaGraph_t Graph);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_NODEBUFFERS_H
