//===- Candidates.cpp - The kernels that are worth analyzing --------------===//
//
// The access analysis copies and interprets every function that a kernel can
// call, and most kernels in plain CUDA code have no host data to find. Walking
// the use lists up from the host variables is much cheaper, and rules those
// kernels out.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/Candidates.h"

#include "llvm-passes/capture/RelocatableCalls.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace ferry;
using namespace llvm;

/// The functions that mention \p Seeds, and their callers. \p Indirect says
/// whether any of them can be called through a pointer.
static SetVector<Function *> findUsers(ArrayRef<Value *> Seeds,
                                       bool &Indirect) {
  SetVector<Function *> Users;
  auto Note = [&](Value &Mention) {
    if (auto *I = dyn_cast<Instruction>(&Mention))
      Users.insert(I->getFunction());
  };
  for (Value *Seed : Seeds)
    forEachMention(*Seed, Note);
  for (size_t I = 0; I < Users.size(); ++I) {
    Indirect |=
        !Users[I]->hasKernelCallingConv() && isCalledThroughPointer(*Users[I]);
    forEachMention(*Users[I], Note);
  }
  return Users;
}

static DenseSet<const Function *> findRecursive(Module &M) {
  DenseSet<const Function *> Recursive;
  if (none_of(M,
              [](Function &F) { return F.hasMetadata(InferredFunctionTag); }))
    return Recursive;
  CallGraph Graph(M);
  for (auto Component = scc_begin(&Graph); !Component.isAtEnd(); ++Component)
    for (const CallGraphNode *Node : *Component)
      if (const Function *F = Node->getFunction();
          F && Component.hasCycle() && F->hasMetadata(InferredFunctionTag))
        Recursive.insert(F);
  return Recursive;
}

bool ferry::findCandidates(Module &M, Annotations &Notes, TypeLayouts &Types,
                           Candidates &Found) {
  if (!Found.Captured.gather(M, Notes, Types))
    return false;
  Found.Recursive = findRecursive(M);
  selectFunctions(M, Notes, Types, Found);
  return true;
}

void ferry::selectFunctions(Module &M, const Annotations &Notes,
                            TypeLayouts &Types, Candidates &Found) {
  Found.Functions.clear();
  SmallVector<Value *> Seeds(Found.Captured.Threaded.getArrayRef());
  for (Function &F : M)
    if (Found.Recursive.contains(&F))
      Seeds.push_back(&F);
  bool Indirect = false;
  SmallVector<Function *> Exports;
  if (Notes.Module.Relocatable) {
    copy_if(findUsers(Seeds, Indirect), std::back_inserter(Exports),
            [](Function *F) { return isExport(*F); });
    separateLocalCalls(Exports);
  }
  for (const ClosureNote &Closure : Notes.Closures)
    Seeds.push_back(Closure.Body);
  SetVector<Function *> Users = findUsers(Seeds, Indirect);
  // Stock Clang would refuse these, so their raw pointers are checked too.
  SmallVector<Value *> Inferred;
  for (Function &F : M)
    if (F.hasMetadata(InferredFunctionTag))
      Inferred.push_back(&F);
  bool InferredIndirectly = false;
  SetVector<Function *> Checked = findUsers(Inferred, InferredIndirectly);

  for (const KernelNote &Note : Notes.Kernels)
    if (!Note.Kernel->isDeclaration() &&
        (Indirect || Users.contains(Note.Kernel) ||
         any_of(Note.Arguments,
                [&](const format::Argument &A) {
                  return Types.mayReachHostData(A.Type) ||
                         Types.hasConditionalClosure(A.Type) ||
                         (A.Type != format::None &&
                          (InferredIndirectly ||
                           Checked.contains(Note.Kernel)));
                }) ||
         (Notes.Module.Relocatable && !findExportCalls(*Note.Kernel).empty())))
      Found.Functions.push_back(Note);
  for (Function *F : Exports) {
    format::FileLocation Place;
    if (const DISubprogram *Source = F->getSubprogram())
      Place = {Source->getFilename().str(), Source->getLine(), 1};
    Found.Functions.push_back({F, Place, {}});
  }
}
