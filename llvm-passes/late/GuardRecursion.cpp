//===- GuardRecursion.cpp - Make recursion safe on a GPU ------------------===//
//
// In each cycle of calls that ferry-globals has marked, this pass picks enough
// functions to break the cycle, and guards them against two things.
//
// A stack overflow is only an illegal address to CUDA. So the function starts
// by comparing the address of a local variable with a floor. Every thread's
// stack has the same addresses, so one floor serves all; see SetUpKernel.cpp.
//
//   if (&local < @ferry_stack_floor) __assertfail("... overflowed its stack")
//
// ptxas assumes that a warp that calls a function together also returns
// together, and keeps such values as the caller's loop counter in a uniform
// register, which the warp shares. But threads that recurse to different depths
// can return apart, and then each group steps that counter. ptxas assumes no
// such thing of a function that may call an external one, so the same check
// prevents that. test/llvm-passes/late/uniform-registers.cu watches over this.
// An indirect call would do too, but ptxas then compiles each function whose
// address is taken once for each kernel.
//
// The runtime also sizes the stack, from the call graph that this pass adds to
// the manifest.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/late/SetUpKernel.h"
#include "llvm-passes/support/CallCycles.h"
#include "llvm-passes/support/DeviceTraps.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/PTXNames.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace ferry;
using namespace llvm;

using NodeSet = SmallSetVector<CallNode *, 8>;

/// The targets of the back edges in marked cycles.
static NodeSet chooseGuarded(CallCycles &Graph) {
  DenseSet<unsigned> Marked;
  for (CallNode *Node : Graph.root()->Callees)
    if (Graph.cycleOf(Node) && Node->F->hasFnAttribute(RecursiveAttribute))
      Marked.insert(Graph.cycleOf(Node));
  NodeSet Guarded;
  DenseSet<CallNode *> Finished;
  for (CallNode *Node : post_order(Graph.root())) {
    for (CallNode *Callee : Node->Callees) {
      if (Finished.contains(Callee) || !Marked.contains(Graph.cycleOf(Node)))
        continue;
      for (CallNode *Target :
           Callee->F ? ArrayRef(Callee) : ArrayRef(Callee->Callees))
        if (Graph.cycleOf(Target) == Graph.cycleOf(Node))
          Guarded.insert(Target);
    }
    Finished.insert(Node);
  }
  return Guarded;
}

/// Stands until measureStackFrames() finds the real size in a cubin.
static uint32_t estimateFrame(const Function &F) {
  uint64_t Size = 256; // For the registers that it saves.
  for (const Instruction &I : F.getEntryBlock())
    if (const auto *Slot = dyn_cast<AllocaInst>(&I))
      Size += Slot->getAllocationSize(F.getDataLayout())
                  .value_or(TypeSize::getZero());
  return std::min<uint64_t>(Size, format::None);
}

/// Fills in Manifest::Frames and Kernel::Frames. It removes the edges to
/// \p Guarded from \p Graph.
static void describeFrames(Module &M, CallCycles &Graph, const NodeSet &Guarded,
                           format::Manifest &Manifest) {
  SmallVector<std::pair<format::Kernel *, SmallVector<CallNode *>>> Starts;
  for (format::Kernel &K :
       concat<format::Kernel>(Manifest.Kernels, Manifest.Exports)) {
    CallNode *Entry = Graph.nodeOf(
        M.getFunction(ptxName(K.Carrier.empty() ? K.Symbol : K.Carrier)));
    if (!K.Recurses || !Entry)
      continue;
    SmallVector<CallNode *> Reached;
    copy_if(depth_first(Entry), std::back_inserter(Reached),
            [&](CallNode *Node) { return Guarded.contains(Node); });
    // The optimizer may have made a loop of it.
    K.Recurses = !Reached.empty();
    Reached.push_back(Entry);
    if (K.Recurses)
      Starts.emplace_back(&K, std::move(Reached));
  }

  DenseSet<CallNode *> CallGuarded;
  for (CallNode *Node : to_vector(depth_first(Graph.root())))
    erase_if(Node->Callees, [&](CallNode *Callee) {
      if (Guarded.contains(Callee))
        CallGuarded.insert(Node);
      return Guarded.contains(Callee);
    });
  DenseMap<CallNode *, uint32_t> Numbers;
  SmallPtrSet<CallNode *, 32> Seen;
  auto Describe = [&](CallNode *Node) {
    format::StackFrame Frame;
    if (Function *F = Node->F; F && !F->hasKernelCallingConv()) {
      // Otherwise the back end would choose a name for it.
      if (F->hasLocalLinkage())
        F->setName(ptxName(F->getName()));
      Frame.Symbol = F->getName();
      Frame.Size = estimateFrame(*F);
    }
    Frame.Guarded = Guarded.contains(Node);
    Frame.CallsGuarded = CallGuarded.contains(Node);
    for (CallNode *Callee : Node->Callees)
      if (Numbers.contains(Callee))
        Frame.Callees.push_back(Numbers[Callee]);
    Numbers[Node] = Manifest.Frames.size();
    Manifest.Frames.push_back(std::move(Frame));
  };
  for (auto &[Kernel, Nodes] : Starts) {
    for (CallNode *Start : Nodes) {
      for_each(post_order_ext(Start, Seen), Describe);
      Kernel->Frames.push_back(Numbers[Start]);
    }
  }
}

static void checkStack(Function &F) {
  IRBuilder<> Builder(F.getContext());
  const BasicBlock::iterator Start = gatherAllocas(F);
  Builder.SetInsertPoint(Start);
  Value *Here = stackAddress(Builder);
  Value *Lowest = loadSetUpVariable(Builder, format::StackFloorVariable);
  Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
      Builder.CreateICmpULT(Here, Lowest), Start, /*Unreachable=*/true,
      MDBuilder(F.getContext()).createUnlikelyBranchWeights()));
  emitTrap(Builder, "ferry: the kernel overflowed its stack in '" +
                        sourceName(F.getName()) +
                        "'; raise cudaLimitStackSize with cudaDeviceSetLimit");
}

bool ferry::mayRecurse(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.hasFnAttribute(RecursiveAttribute);
  });
}

bool ferry::guardRecursion(Module &M) {
  NamedMDNode *Request = M.getNamedMetadata(GuardRequest);
  if (!Request)
    return false;
  M.eraseNamedMetadata(Request);
  format::Manifest Manifest = takeManifest(M);
  CallCycles Graph(M);
  NodeSet Guarded = chooseGuarded(Graph);
  describeFrames(M, Graph, Guarded, Manifest);

  for (CallNode *Node : Guarded)
    checkStack(*Node->F);
  addBlob(M, format::BlobKind::Manifest, format::encode(Manifest));
  return true;
}
