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
#include "llvm/Plugins/PassPlugin.h"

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

std::optional<std::string> ferry::compileWithLibNVVM(Module &M,
                                                     const nvvm::Job &Wanted) {
  linkDeviceLibraryLate(M);
  hideTables(M);
  // libNVVM cannot make a loop of a function that checks its stack.
  if (Wanted.Optimize && mayRecurse(M))
    simplifyRecursion(M);
  runPipeline(M, "ferry-finish");
  unlinkLibdevice(M, Wanted.With.Libdevice);
  return nvvm::compile(M, Wanted);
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

  format::BackEndOptions Chosen = backEndOptions(CI, Opts);
  Chosen.Libdevice = libdeviceOf(CodeGen);
  nvvm::Job Wanted = nvvm::jobFor(Chosen);
  Wanted.For.Architecture = CI.getTargetOpts().CPU;
  Wanted.Optimize = CodeGen.OptimizationLevel > 0;
  return [Wanted](Module &M) {
    LLVMContext &Context = M.getContext();
    std::string PTX = compileWithLibNVVM(M, Wanted).value_or("");
    discardCode(M);
    M.getOrInsertNamedMetadata(FinishedPTX)
        ->addOperand(MDTuple::get(Context, MDString::get(Context, PTX)));
  };
}
