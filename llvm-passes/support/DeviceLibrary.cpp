//===- DeviceLibrary.cpp - Link library functions into a module -----------===//

#include "llvm-passes/support/DeviceLibrary.h"

#include "llvm/ADT/StringSet.h"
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
  return linkNeeded(
      M, parseIR({Bitcode, "ferry device library"}, Ignored, M.getContext()));
}
