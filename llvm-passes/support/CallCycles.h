//===- CallCycles.h - A call graph with indirect calls ----------*- C++ -*-===//

#ifndef FERRY_PASSES_SUPPORT_CALLCYCLES_H
#define FERRY_PASSES_SUPPORT_CALLCYCLES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/GraphTraits.h"
#include "llvm/IR/Function.h"

#include <deque>

namespace ferry {

/// A function with a body, or all indirect calls of one type. Those may call
/// each function of that type whose address is taken.
struct CallNode {
  llvm::Function *F = nullptr;
  llvm::SmallVector<CallNode *> Callees;
};

/// llvm::CallGraph has no edge for an indirect call, so it does not see that a
/// virtual function recurses.
class CallCycles {
public:
  explicit CallCycles(llvm::Module &M);

  /// It calls every function, the kernels first.
  CallNode *root() { return &Nodes.front(); }
  /// Null for a declaration.
  CallNode *nodeOf(const llvm::Function *F) const { return ByKey.lookup(F); }
  /// A number that all nodes of one strongly connected component share, or 0 if
  /// \p Node is on no cycle.
  unsigned cycleOf(const CallNode *Node) const { return Cycles.lookup(Node); }

private:
  CallNode *add(const void *Key, llvm::Function *F);

  std::deque<CallNode> Nodes;
  /// By function, and for indirect calls by function type.
  llvm::DenseMap<const void *, CallNode *> ByKey;
  llvm::DenseMap<const CallNode *, unsigned> Cycles;
};

} // namespace ferry

template <> struct llvm::GraphTraits<ferry::CallNode *> {
  using NodeRef = ferry::CallNode *;
  using ChildIteratorType = NodeRef *;
  static NodeRef getEntryNode(NodeRef N) { return N; }
  // NOLINTBEGIN(readability-identifier-naming)
  static NodeRef *child_begin(NodeRef N) { return N->Callees.begin(); }
  static NodeRef *child_end(NodeRef N) { return N->Callees.end(); }
  // NOLINTEND(readability-identifier-naming)
};

#endif // FERRY_PASSES_SUPPORT_CALLCYCLES_H
