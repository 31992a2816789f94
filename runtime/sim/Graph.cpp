//===- Graph.cpp - Nodes and the edges between them -----------------------===//

#include "runtime/sim/Graph.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace ferry;
using namespace ferry::sim;

void CUgraphNode_st::set(Operation New) {
  Does = std::move(New);
  if (type() != cudaGraphNodeTypeGraph)
    return;
  Child = Does.Given.graph.graph->clone();
  Child->Lent = true;
  Does.Given.graph.graph = Child.get();
}

CUgraphNode_st *CUgraph_st::add(Operation Does,
                                llvm::ArrayRef<cudaGraphNode_t> After) {
  Nodes.push_back(std::make_unique<CUgraphNode_st>(std::move(Does), *this));
  Nodes.back()->After = After;
  return Nodes.back().get();
}

std::unique_ptr<CUgraph_st> CUgraph_st::clone() const {
  auto Made = std::make_unique<CUgraph_st>();
  Made->UserObjects = UserObjects;
  llvm::DenseMap<cudaGraphNode_t, cudaGraphNode_t> Copies;
  for (const auto &Node : Nodes) {
    cudaGraphNode_t Copy = Made->add(Node->Does, Node->After);
    Copy->CloneOf = Node->Id;
    Copies[Node.get()] = Copy;
  }
  for (const auto &Copy : Made->Nodes)
    for (cudaGraphNode_t &Earlier : Copy->After)
      Earlier = Copies[Earlier];
  return Made;
}

bool CUgraph_st::holds(const cudaGraphNode_t *Given, size_t Count) const {
  llvm::DenseSet<cudaGraphNode_t> Seen;
  return !Count ||
         (Given && std::all_of(Given, Given + Count, [&](cudaGraphNode_t Node) {
            return CUgraphNode_st::exists(Node) && &Node->In == this &&
                   Seen.insert(Node).second;
          }));
}

bool CUgraph_st::hasMemoryNodes() const {
  return llvm::any_of(Nodes,
                      [](auto &Node) { return bool(Node->Does.Memory); });
}

llvm::DenseSet<cudaGraphNode_t>
sim::ancestry(llvm::ArrayRef<cudaGraphNode_t> Nodes) {
  llvm::DenseSet<cudaGraphNode_t> Found;
  llvm::SmallVector<cudaGraphNode_t> Stack(Nodes);
  while (!Stack.empty())
    if (cudaGraphNode_t Node = Stack.pop_back_val(); Found.insert(Node).second)
      llvm::append_range(Stack, Node->After);
  return Found;
}
