//===- NVVMBackEnd.cpp - Compile the device side with libNVVM -------------===//
//
// Only a pass plugin can replace Clang's back end, so this library is a pass
// plugin too. Its callback has no state, so the PTX is passed to it inside the
// module. The module's functions are deleted first, which leaves Clang's
// optimizer nothing to do.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/codegen/NVVMBackEnd.h"

#include "clang-plugin/codegen/PassHooks.h"
#include "llvm-passes/Passes.h"
#include "llvm-passes/nvvm/Compile.h"
#include "llvm-passes/support/IRUtils.h"
#include "clang/Basic/TargetOptions.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/SourceMgr.h"

#include <dlfcn.h>

using namespace ferry;
using namespace llvm;

static constexpr StringLiteral FinishedPTX = "ferry.ptx";

static bool writePTX(Module &M, TargetMachine &, CodeGenFileType,
                     raw_pwrite_stream &Out) {
  const NamedMDNode *Finished = M.getNamedMetadata(FinishedPTX);
  if (Finished)
    Out << cast<MDString>(Finished->getOperand(0)->getOperand(0))->getString();
  return Finished;
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Ferry's back end", FERRY_VERSION, nullptr,
          writePTX};
}

/// Clang has linked libdevice and upgraded its IR. libNVVM generates better
/// code from its own copy.
static void unlinkLibdevice(Module &M, StringRef Path) {
  auto MayBeLinked = [](const Function &F) {
    return F.hasLocalLinkage() && isLibdevice(F);
  };
  if (none_of(M, MayBeLinked))
    return;
  LLVMContext Apart;
  SMDiagnostic Ignored;
  std::unique_ptr<Module> Libdevice = getLazyIRFileModule(Path, Ignored, Apart);
  for (Function &F : make_early_inc_range(M)) {
    // A function that was linked twice has a number after its name.
    std::string Name = F.getName().split('.').first.str();
    if (!Libdevice || !MayBeLinked(F) || !Libdevice->getFunction(Name))
      continue;
    F.deleteBody();
    F.setAttributes({});
    if (Function *First = M.getFunction(Name); First && First != &F)
      F.replaceAllUsesWith(First);
    else
      F.setName(Name);
  }
}

static void simplifyRecursion(Module &M) {
  // libNVVM is to get the calls of libdevice.
  for (Function &F : M) {
    if (isLibdevice(F)) {
      F.removeFnAttr(Attribute::AlwaysInline);
      F.addFnAttr(Attribute::NoInline);
    }
  }
  runPipeline(M, "cgscc(inline,function(sroa,early-cse,simplifycfg,"
                 "tailcallelim)),globaldce");
}

std::function<void(Module &)> ferry::useLibNVVM(clang::CompilerInstance &CI,
                                                const Options &Opts) {
  clang::CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  // Assumption: LoadRequestedPlugins() may be called a second time, and adds to
  // the pass plugins that are loaded.
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&writePTX), &Self);
  std::vector<std::string> Others =
      std::exchange(CodeGen.PassPlugins, {Self.dli_fname});
  CI.LoadRequestedPlugins();
  CodeGen.PassPlugins = std::move(Others);

  nvvm::Job Wanted;
  Wanted.With = nvvm::Toolkit::around(libdeviceOf(CodeGen));
  Wanted.With.LibNVVM = Opts.LibNVVM;
  Wanted.For.Architecture = CI.getTargetOpts().CPU;
  Wanted.For.FlushDenormals =
      CodeGen.FP32DenormalMode.Output != DenormalMode::IEEE;
  if (CI.getLangOpts().getDefaultFPContractMode() ==
      clang::LangOptions::FPM_Off)
    Wanted.For.Contract = false;
  Wanted.Optimize = CodeGen.OptimizationLevel > 0;
  Wanted.PreciseDivision = Wanted.PreciseRoot = !CI.getLangOpts().ApproxFunc;
  return [Wanted](Module &M) {
    linkDeviceLibraryLate(M);
    hideTables(M);
    // libNVVM cannot make a loop of a function that checks its stack.
    if (Wanted.Optimize && mayRecurse(M))
      simplifyRecursion(M);
    runPipeline(M, "ferry-finish");
    unlinkLibdevice(M, Wanted.With.Libdevice);
    LLVMContext &Context = M.getContext();
    std::string PTX = nvvm::compile(M, Wanted).value_or("");
    discardCode(M);
    M.getOrInsertNamedMetadata(FinishedPTX)
        ->addOperand(MDTuple::get(Context, MDString::get(Context, PTX)));
  };
}
