//===- Graph.h - Nodes and the edges between them ---------------*- C++ -*-===//

#ifndef FERRY_SIM_GRAPH_H
#define FERRY_SIM_GRAPH_H

#include "runtime/sim/Streams.h"

#include "llvm/ADT/ArrayRef.h"

/// CUDA 13 has a parameter for the data of edges, which CUDA 12 lacks. The
/// simulator takes every edge for an ordinary one, which orders the most.
#if CUDART_VERSION >= 13000
#define FERRY_EDGE_DATA(Parameter) Parameter,
#else
#define FERRY_EDGE_DATA(Parameter)
#endif

namespace ferry::sim {

/// A graph's reference to a user object.
struct OwnedObject {
  cudaUserObject_t Handle;
  std::shared_ptr<void> Life;
};

} // namespace ferry::sim

struct CUgraphNode_st : ferry::sim::Handle<CUgraphNode_st> {
  CUgraphNode_st(ferry::sim::Operation Does, CUgraph_st &In) : In(In) {
    set(std::move(Does));
  }
  /// Takes a copy of the child graph, if \p New has one.
  void set(ferry::sim::Operation New);
  cudaGraphNodeType type() const { return Does.Given.type; }

  ferry::sim::Operation Does;
  CUgraph_st &In;
  /// No other node ever has it, and a newer node has a greater one.
  const unsigned long long Id = ferry::sim::machine().NextId++;
  /// The Id of the node that it is a clone of.
  unsigned long long CloneOf = 0;
  /// The nodes that it depends on.
  std::vector<cudaGraphNode_t> After;
  std::unique_ptr<CUgraph_st> Child;
};

struct CUgraph_st : ferry::sim::Handle<CUgraph_st> {
  CUgraph_st() = default;

  CUgraphNode_st *add(ferry::sim::Operation Does,
                      llvm::ArrayRef<cudaGraphNode_t> After);
  std::unique_ptr<CUgraph_st> clone() const;
  /// Whether the \p Count handles at \p Given are different nodes of this
  /// graph.
  bool holds(const cudaGraphNode_t *Given, size_t Count) const;
  /// Such a graph cannot be copied, nor lose a node or an edge.
  bool hasMemoryNodes() const;

  /// In the order of their making.
  std::vector<std::unique_ptr<CUgraphNode_st>> Nodes;
  std::vector<ferry::sim::OwnedObject> UserObjects;
  /// It belongs to a node or a capture, so the program may not destroy it.
  bool Lent = false;
  /// Each of its executables shares this.
  std::shared_ptr<void> Instances = std::make_shared<char>();
};

namespace ferry::sim {

/// \p Nodes and all that they depend on.
llvm::DenseSet<cudaGraphNode_t> ancestry(llvm::ArrayRef<cudaGraphNode_t> Nodes);

/// Checks the parameters of a node, and makes what it is to do.
cudaError_t makeOperation(const cudaGraphNodeParams &Given, Operation &Made);

/// Replaces what \p Node does in \p Executable.
cudaError_t setInExecutable(cudaGraphExec_t Executable, cudaGraphNode_t Node,
                            Operation New);

} // namespace ferry::sim

#endif // FERRY_SIM_GRAPH_H
