//===- PrinterPasses.cpp - Show the input and output of ferry-globals -----===//
//
// print<ferry-access> shows what ferry-globals would conclude about annotated
// IR, and print<ferry-manifest> what it has stored in finished IR.
//
// findCandidates() edits the module, and the analysis depends on those edits.
// So the first printer works on a clone.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/analysis/AccessPrinter.h"
#include "llvm-passes/capture/Candidates.h"
#include "llvm-passes/capture/ManifestPrinter.h"
#include "llvm-passes/support/IRUtils.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace ferry;
using namespace llvm;

/// Names each unnamed value after its number in the printed IR, which the
/// analysis' own copies of the functions would otherwise change.
static void nameValues(Module &M) {
  ModuleSlotTracker Numbers(&M, /*ShouldInitializeAllMetadata=*/false);
  for (Function &F : M) {
    Numbers.incorporateFunction(F);
    auto Name = [&](Value &V) {
      if (!V.hasName() && !V.getType()->isVoidTy())
        V.setName(Twine(Numbers.getLocalSlot(&V)));
    };
    for_each(F.args(), Name);
    for_each(instructions(F), Name);
  }
}

void ferry::printAccessAnalysis(const Module &Original, raw_ostream &Out) {
  if (!Annotations::presentIn(Original) ||
      !Original.getTargetTriple().isNVPTX()) {
    Out << "no annotated device code: compile with --cuda-device-only "
           "-emit-llvm -fplugin-arg-ferry-annotate-only, and print before "
           "ferry-globals\n";
    return;
  }
  std::unique_ptr<Module> M = CloneModule(Original);
  Expected<Annotations> Notes = Annotations::read(*M);
  if (!Notes)
    return M->getContext().emitError("ferry: " + toString(Notes.takeError()));
  Annotations::erase(*M);
  nameValues(*M);

  TypeLayouts Types(Notes->Types);
  Candidates Found;
  if (!findCandidates(*M, *Notes, Types, Found))
    return;
  AccessAnalysis Analysis(*M, *Notes, Types);
  DenseSet<const Function *> Analyzed;
  for (const KernelNote &Note : Found.Functions) {
    Analyzed.insert(Note.Kernel);
    Out << (Note.Kernel->hasKernelCallingConv() ? "kernel '" : "export '")
        << sourceName(Note.Kernel->getName()) << "':\n";
    printAccesses(Out, *Analysis.analyze(Note, /*KeepValues=*/true), Types);
  }
  for (const KernelNote &Note : Notes->Kernels)
    if (!Note.Kernel->isDeclaration() && !Analyzed.contains(Note.Kernel))
      Out << "kernel '" << sourceName(Note.Kernel->getName())
          << "': not analyzed, as it cannot reach host data\n";
}

void ferry::printStoredManifests(const Module &M, raw_ostream &Out) {
  auto Found = findManifests(M);
  for (const std::string &Bytes : make_second_range(Found)) {
    format::Manifest Manifest;
    if (std::string Reason; !format::decode(Bytes, Manifest, Reason))
      return M.getContext().emitError("ferry: " + Reason);
    printManifest(Out, Manifest);
  }
  if (Found.empty())
    Out << "no manifest: no kernel reads host data, or ferry-globals has not "
           "run on this device code\n";
}
