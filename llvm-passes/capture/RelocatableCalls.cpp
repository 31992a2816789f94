//===- RelocatableCalls.cpp - Host data for functions in other files ------===//
//
// With -fgpu-rdc, a function that other files can call is an export. It must
// keep its signature, and their kernels are planned without sight of its body.
// So it gets a plan of its own, each plan lists the exports that it calls, and
// the runtime joins them. FrameDirectory.cpp has the code with which an export
// then finds its frame.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/capture/RelocatableCalls.h"

#include "llvm-passes/support/Calls.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <map>
#include <set>

using namespace llvm;

bool ferry::isExport(const Function &F) {
  return !F.hasKernelCallingConv() && !F.isDeclaration() &&
         (!F.isDiscardableIfUnused() || isCalledThroughPointer(F));
}

void ferry::separateLocalCalls(ArrayRef<Function *> Exports) {
  SmallVector<std::pair<Function *, Function *>> Copies;
  for (Function *F : Exports) {
    if (F->isInterposable() || none_of(F->uses(), isDirectCall))
      continue;
    ValueToValueMapTy Unused;
    Copies.emplace_back(F, CloneFunction(F, Unused));
    Copies.back().second->setLinkage(GlobalValue::InternalLinkage);
  }
  for (auto [F, Copy] : Copies)
    F->replaceUsesWithIf(Copy, isDirectCall);
}

/// The name that stands for any indirect callee of this type.
static std::string symbolOfPointerTo(const FunctionType &Type) {
  std::string Symbol = "*";
  raw_string_ostream Out(Symbol);
  // Two files need not give one struct the same name.
  for (llvm::Type *Part : Type.subtypes())
    Out << Part->getTypeID() << ':' << Part->getScalarSizeInBits() << ' ';
  return Symbol;
}

std::vector<std::string> ferry::findExportCalls(const Function &F) {
  std::set<std::string> Symbols;
  SetVector<const Function *> Reached;
  Reached.insert(&F);
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    for (const Instruction &I : instructions(*Reached[Next])) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm())
        continue;
      const Function *Callee = Call->getCalledFunction();
      if (!Callee)
        Symbols.insert(symbolOfPointerTo(*Call->getFunctionType()));
      else if (isMissingOnDevice(*Callee) || Callee->isInterposable())
        Symbols.insert(Callee->getName().str());
      else
        Reached.insert(Callee);
    }
  }
  return {Symbols.begin(), Symbols.end()};
}

void ferry::describeExports(Module &M, ExportPlans &Plans,
                            format::Manifest &Manifest) {
  std::map<std::string, std::vector<std::string>> Pointees;
  for (Function &F : M) {
    bool NeedsManifestEntry = isMissingOnDevice(F);
    if (isExport(F)) {
      format::Kernel Export = Plans.lookup(&F);
      Export.Symbol = F.getName();
      Export.Calls = findExportCalls(F);
      NeedsManifestEntry = Plans.contains(&F) || !Export.Calls.empty();
      if (NeedsManifestEntry)
        Manifest.Exports.push_back(std::move(Export));
    }
    if (NeedsManifestEntry && isCalledThroughPointer(F))
      Pointees[symbolOfPointerTo(*F.getFunctionType())].emplace_back(
          F.getName());
  }
  for (auto &[Symbol, Functions] : Pointees) {
    Manifest.Exports.emplace_back().Symbol = Symbol;
    Manifest.Exports.back().Calls = std::move(Functions);
  }

  // Static variables of one name in two files are not the same.
  std::string File = M.getSourceFileName() + getUniqueModuleId(&M);
  File += std::to_string(xxh3_64bits(format::encode(Manifest)));
  for (format::Kernel &Export : Manifest.Exports)
    if (!Export.Roots.empty())
      Plans[M.getFunction(Export.Symbol)].Key = Export.Key =
          std::max<uint64_t>(xxh3_64bits(File + Export.Symbol), 1);
}
