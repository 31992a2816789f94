//===- ForcedInlining.cpp - Inlining that libNVVM would not finish --------===//
//
// libNVVM obeys alwaysinline whatever it costs, and its inliner does not finish
// on mutually recursive functions. So forced inlining gets the growth limit of
// ferry-inline, and the functions of a call graph cycle become noinline.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/prepare/EarlyInliner.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"

using namespace ferry;
using namespace llvm;

void nvvm::guardInlining(Lowering &L) {
  limitForcedInlining(L.M);
  // LLVM 7 lets a function's alwaysinline win over a call's noinline.
  for (Function &F : L.M) {
    auto IsNoInlineCall = [](User *U) {
      return isa<CallInst>(U) && cast<CallInst>(U)->isNoInline();
    };
    if (!F.hasFnAttribute(Attribute::AlwaysInline) ||
        none_of(F.users(), IsNoInlineCall))
      continue;
    F.removeFnAttr(Attribute::AlwaysInline);
    F.addFnAttr(Attribute::NoInline);
  }
  CallGraph Graph(L.M);
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component) {
    for (CallGraphNode *Node : *Component) {
      if (Function *F = Node->getFunction(); F && Component.hasCycle()) {
        F->removeFnAttr(Attribute::AlwaysInline);
        if (Component->size() > 1)
          F->addFnAttr(Attribute::NoInline);
      }
    }
  }
}
