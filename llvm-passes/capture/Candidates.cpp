//===- Candidates.cpp - The kernels that are worth analyzing --------------===//
//
// The access analysis copies and interprets every function that a kernel can
// call, and most kernels in plain CUDA code have no host data to find. Walking
// the use lists up from the host variables is much cheaper, and rules those
// kernels out.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/Candidates.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/capture/RelocatableCalls.h"
#include "llvm-passes/specialize/MarkedData.h"
#include "llvm-passes/support/CallCycles.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/DepthFirstIterator.h"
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

static SmallVector<Value *> findInferred(Module &M) {
  SmallVector<Value *> Inferred;
  for (Function &F : M)
    if (F.hasMetadata(InferredFunctionTag))
      Inferred.push_back(&F);
  return Inferred;
}

/// Marks the functions on a cycle of calls, if code that stock Clang would
/// refuse leads there.
static void markRecursive(Module &M, const CapturedGlobals &Captured) {
  SmallVector<Value *> Seeds = findInferred(M);
  append_range(Seeds, Captured.Threaded);
  if (Seeds.empty())
    return;
  bool Indirect = false;
  SetVector<Function *> Starts = findUsers(Seeds, Indirect);
  for (Function &F : M)
    if (Indirect || F.hasMetadata(InferredFunctionTag))
      Starts.insert(&F);
  CallCycles Graph(M);
  df_iterator_default_set<CallNode *> Seen;
  for (Function *Start : Starts)
    if (CallNode *First = Graph.nodeOf(Start))
      for (CallNode *Node : depth_first_ext(First, Seen))
        if (Node->F && Graph.cycleOf(Node))
          Node->F->addFnAttr(RecursiveAttribute);
}

bool ferry::findCandidates(Module &M, Annotations &Notes, TypeLayouts &Types,
                           Candidates &Found) {
  if (!Found.Captured.gather(M, Notes, Types))
    return false;
  markRecursive(M, Found.Captured);
  selectFunctions(M, Notes, Types, Found);
  return true;
}

void ferry::selectFunctions(Module &M, const Annotations &Notes,
                            TypeLayouts &Types, Candidates &Found) {
  Found.Functions.clear();
  SmallVector<Value *> Seeds(Found.Captured.Threaded.getArrayRef());
  for (Function &F : M)
    if (F.hasFnAttribute(RecursiveAttribute) || F.getName() == PrintToStderr)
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
  bool InferredIndirectly = false;
  SetVector<Function *> Checked =
      findUsers(findInferred(M), InferredIndirectly);

  MarkFinder Marks(Notes.Types);
  for (const KernelNote &Note : Notes.Kernels)
    if (!Note.Kernel->isDeclaration() &&
        (Indirect || Users.contains(Note.Kernel) ||
         any_of(Note.Arguments,
                [&](const format::Argument &A) {
                  return Marks.isMarked(A) || Types.mayReachHostData(A.Type) ||
                         Types.hasConditionalClosure(A.Type) ||
                         (A.Type != format::None &&
                          (InferredIndirectly || Notes.Module.UsesHeap ||
                           !Notes.Code.empty() ||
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
