//===- DeviceLibrary.cpp - Link library functions into a module -----------===//

#include "llvm-passes/support/DeviceLibrary.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "FerryLibraryBegin: .incbin \"" FERRY_DEVICE_LIBRARY "\"\n"
    "FerryLibraryEnd:\n"
    ".popsection");
extern "C" LLVM_LIBRARY_VISIBILITY const char FerryLibraryBegin[],
    FerryLibraryEnd[];

/// The linker may give the struct that a library function returns the name of
/// another with the same members. The calls that expect the first would then
/// count as indirect.
static void matchReturnTypes(Module &M) {
  for (Function &F : M) {
    auto *Returned = dyn_cast<StructType>(F.getReturnType());
    for (User *U : make_early_inc_range(F.users())) {
      auto *Call = dyn_cast<CallInst>(U);
      auto *Expected = Call ? dyn_cast<StructType>(Call->getType()) : nullptr;
      if (!Returned || !Expected || Expected == Returned ||
          Call->getCalledOperand() != &F ||
          !Expected->isLayoutIdentical(Returned))
        continue;
      IRBuilder<> Builder(Call);
      CallInst *Typed =
          Builder.CreateCall(&F, SmallVector<Value *>(Call->args()));
      Typed->setAttributes(Call->getAttributes());
      Call->replaceAllUsesWith(Builder.CreateAggregateCast(Typed, Expected));
      Call->eraseFromParent();
    }
  }
}

bool ferry::linkNeeded(Module &M, std::unique_ptr<Module> Library) {
  if (!Library)
    return true;
  Library->setTargetTriple(M.getTargetTriple());
  Library->setDataLayout(M.getDataLayout());
  for (NamedMDNode &Named : make_early_inc_range(Library->named_metadata()))
    Library->eraseNamedMetadata(&Named);
  // Its functions are to run on whatever this module is compiled for.
  for (Function &F : *Library) {
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
  }
  return !Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded,
                              [](Module &Linked, const StringSet<> &Added) {
                                internalizeModule(
                                    Linked, [&](const GlobalValue &G) {
                                      return !Added.contains(G.getName());
                                    });
                              });
}

bool ferry::linkOwnLibrary(Module &M) {
  SMDiagnostic Ignored;
  StringRef Bitcode(FerryLibraryBegin, FerryLibraryEnd - FerryLibraryBegin);
  bool Linked = linkNeeded(
      M, parseIR({Bitcode, "ferry device library"}, Ignored, M.getContext()));
  matchReturnTypes(M);
  return Linked;
}
