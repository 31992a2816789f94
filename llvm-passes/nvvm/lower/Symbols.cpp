//===- Symbols.cpp - Functions and variables as a whole -------------------===//
//
// libNVVM has no aliases and no variadic functions, copies a name into PTX even
// if it is no PTX identifier, and under -gen-lto drops the kernels that are not
// in llvm.used. Dead code is removed here, so that it need not be lowered.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/lower/Lowering.h"

#include "llvm-passes/Passes.h"
#include "llvm-passes/nvvm/bitcode/Writer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Transforms/IPO/ExpandVariadics.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace ferry;
using namespace ferry::nvvm;
using namespace llvm;

static void keepKernels(Module &M) {
  SmallVector<GlobalValue *> Used;
  if (GlobalVariable *List =
          collectUsedGlobalVariables(M, Used, /*CompilerUsed=*/true))
    List->eraseFromParent();
  for (Function &F : M)
    if (F.hasKernelCallingConv() && !F.isDeclaration())
      Used.push_back(&F);
  appendToUsed(M, Used);
}

/// An alias that other modules can name becomes a thunk.
static void resolveAliases(Lowering &L) {
  for (GlobalAlias &Alias : make_early_inc_range(L.M.aliases())) {
    auto *Original =
        dyn_cast<Function>(Alias.getAliasee()->stripPointerCastsAndAliases());
    if (!Alias.isDiscardableIfUnused() &&
        (!Original || Original->hasKernelCallingConv() ||
         Original->isVarArg())) {
      L.refuse(Alias, "only a device function can have an external alias");
      continue;
    }
    Constant *Replacement = Alias.getAliasee();
    if (!Alias.isDiscardableIfUnused()) {
      Function *Thunk = Function::Create(Original->getFunctionType(),
                                         Alias.getLinkage(), "", L.M);
      Thunk->setAttributes(Original->getAttributes());
      Thunk->takeName(&Alias);
      IRBuilder<> Builder(BasicBlock::Create(L.M.getContext(), "", Thunk));
      CallInst *Call = Builder.CreateCall(
          Original, SmallVector<Value *>(make_pointer_range(Thunk->args())));
      Call->setAttributes(
          Original->getAttributes().removeFnAttributes(L.M.getContext()));
      Builder.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
    }
    Alias.replaceAllUsesWith(Replacement);
    Alias.eraseFromParent();
  }
}

static bool isPTXIdentifier(StringRef Name) {
  return !Name.empty() && !isDigit(Name[0]) && Name != "_" && Name != "$" &&
         all_of(Name,
                [](char C) { return isAlnum(C) || C == '_' || C == '$'; });
}

static void legalizeNames(Lowering &L) {
  unsigned Number = 0;
  for (GlobalValue &Global : L.M.global_values()) {
    StringRef Name = Global.getName();
    if (isPTXIdentifier(Name) || Name.starts_with("llvm.") ||
        Name.starts_with(LegacyPrefix))
      continue;
    if (!Global.hasLocalLinkage()) {
      L.refuse(Global, "the name of an external symbol in PTX may have only "
                       "letters, digits, '_' and '$'");
      continue;
    }
    std::string Stem = "_" + Name.str(), Legal;
    std::replace_if(
        Stem.begin(), Stem.end(), [](char C) { return !isAlnum(C); }, '_');
    do
      Legal = Stem + "$" + std::to_string(Number++);
    while (L.M.getNamedValue(Legal));
    Global.setName(Legal);
  }
}

void nvvm::lowerSymbols(Lowering &L) {
  keepKernels(L.M);
  resolveAliases(L);
  for (Function &F : L.M)
    if (!F.isDeclaration())
      EliminateUnreachableBlocks(F);
  runPipeline(L.M, "globaldce");
  if (any_of(L.M, [](const Function &F) {
        return F.isVarArg() && !F.isIntrinsic();
      })) {
    ModuleAnalysisManager Unused;
    ExpandVariadicsPass(ExpandVariadicsMode::Lowering).run(L.M, Unused);
  }
  if (L.For.ForLinkTime)
    adaptSignatures(L.M);
  legalizeNames(L);
}
