//===- NodeArguments.h - What a program gets from a graph node --*- C++ -*-===//
//
// A node holds a carrier's arguments, in which pointers lead to copies of host
// data. The program must see its own kernel's arguments, and may pass them
// back, whole or in part. They then keep the values that the node has.
//
// The program gets a *ticket* in place of each such pointer: a number that is
// no address. A real address would not tell which bytes were copied there, nor
// whether the copy has since made way for another.
//
// Host variables are not among the arguments. They keep their values if the
// program passes the very array of arguments that it got.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_RUNTIME_CAPTURE_NODEARGUMENTS_H
#define FERRY_RUNTIME_CAPTURE_NODEARGUMENTS_H

#include "runtime/capture/NodeBuffers.h"
#include "runtime/registry/Plan.h"

namespace ferry::rt {

/// The host data of a node, as it was when the program asked for its arguments.
struct NodeValues {
  const Plan *ThePlan = nullptr;
  std::vector<char> Frame;
  std::shared_ptr<const RetainedBuffers> Buffers;
};

/// Replaces \p Arguments, which are those of the carrier in \p Node, by the
/// kernel's own.
cudaError_t getNodeArguments(cudaGraphNode_t Node, const Plan &P,
                             void **&Arguments);
void forgetNodeArguments(cudaGraphNode_t Node);
bool anyNodeArgumentsGiven();

/// The arguments of one launch, with pointers in place of their tickets. Those
/// lead into a node's buffer, or into its frame on the host.
class RedeemedArguments {
public:
  /// Makes \p Arguments point to its own copies if they hold any tickets.
  cudaError_t redeem(const Plan &P, void **&Arguments);
  void clear();

  /// Whether anything in the launch is from a node.
  bool any() const { return !Sources.empty(); }
  /// The node whose host variables the launch keeps, or null.
  const NodeValues *variables() const { return Variables; }

private:
  std::vector<std::shared_ptr<const NodeValues>> Sources;
  const NodeValues *Variables = nullptr;
  std::vector<void *> Array;
  std::vector<char> Copies;
};

/// Adds to \p Kept the buffer that \p Pointer leads to, where the kernel
/// accesses \p Target. \returns false if it leads to none.
bool retainBufferAt(const Cuda &Api, const char *Pointer,
                    const format::Node &Target, RetainedBuffers &Kept);

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_NODEARGUMENTS_H
