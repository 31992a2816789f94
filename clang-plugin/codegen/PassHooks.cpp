//===- PassHooks.cpp - Put Ferry's passes into Clang's pipeline -----------===//

#include "clang-plugin/codegen/PassHooks.h"

#include "clang-plugin/codegen/NVVMBackEnd.h"
#include "clang-plugin/support/Diagnostics.h"
#include "llvm-passes/Passes.h"
#include "llvm-passes/support/BackEndErrors.h"
#include "clang/Frontend/CompilerInstance.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {
struct CallbackPass : PassInfoMixin<CallbackPass> {
  explicit CallbackPass(std::function<void(Module &)> Work)
      : Work(std::move(Work)) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Work(M);
    return PreservedAnalyses::none();
  }
  std::function<void(Module &)> Work;
};
} // namespace

/// Runs \p Work under -disable-llvm-passes, which -save-temps implies. Clang
/// then builds no pipeline that could be extended, and only writes the IR.
///
/// Assumption: Clang writes it in a pass, and the instrumentation callback
/// before that pass may change the module although it gets a const pointer.
static void runBeforeFirstPass(PassBuilder &Builder,
                               std::function<void(Module &)> Work) {
  Builder.getPassInstrumentationCallbacks()
      ->registerBeforeNonSkippedPassCallback(
          [Work = std::move(Work), Done = false](StringRef, Any Unit) mutable {
            const auto *M = any_cast<const Module *>(&Unit);
            if (M && !std::exchange(Done, true))
              Work(const_cast<Module &>(**M));
          });
}

std::string ferry::libdeviceOf(const clang::CodeGenOptions &CodeGen) {
  for (const auto &Linked : CodeGen.LinkBitcodeFiles)
    if (StringRef(Linked.Filename).contains("libdevice"))
      return Linked.Filename;
  return "";
}

ferry::format::BackEndOptions
ferry::backEndOptions(const clang::CompilerInstance &CI, const Options &Opts) {
  format::BackEndOptions Chosen;
  Chosen.UsesLibNVVM = Opts.UseLibNVVM;
  Chosen.LibNVVM = Opts.LibNVVM;
  Chosen.NoContraction = CI.getLangOpts().getDefaultFPContractMode() ==
                         clang::LangOptions::FPM_Off;
  Chosen.FlushesDenormals =
      CI.getCodeGenOpts().FP32DenormalMode.Output != DenormalMode::IEEE;
  Chosen.Approximates = CI.getLangOpts().ApproxFunc;
  return Chosen;
}

void ferry::installPassHooks(clang::CompilerInstance &CI, const Options &Opts,
                             const std::function<void(Module &)> &Annotate) {
  clang::CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  bool AnnotateOnly = Opts.AnnotateOnly;
  bool WantsCode =
      is_contained({clang::frontend::EmitAssembly, clang::frontend::EmitObj},
                   CI.getFrontendOpts().ProgramAction);
  bool OnDevice = CI.getLangOpts().CUDAIsDevice;
  bool ForLibNVVM = Opts.UseLibNVVM && OnDevice;
  if (AnnotateOnly && WantsCode)
    error(CI.getDiagnostics(), {},
          "annotate-only leaves IR that is not finished, so it needs "
          "-emit-llvm, with --cuda-device-only or --cuda-host-only");
  if (ForLibNVVM && (!CodeGen.SaveTempsFilePrefix.empty() ||
                     (WantsCode && CodeGen.DisableLLVMPasses)))
    error(CI.getDiagnostics(), {},
          "backend=nvvm does not work with -save-temps or "
          "-disable-llvm-passes; to see the PTX, use --cuda-device-only -S");
  // The IR that is asked for is what libNVVM would get.
  if (AnnotateOnly || (ForLibNVVM && !WantsCode))
    CodeGen.DisableLLVMPasses = true;
  std::function<void(Module &)> BackEnd;
  if (ForLibNVVM && WantsCode)
    BackEnd = useLibNVVM(CI, Opts);

  CodeGen.PassBuilderCallbacks.emplace_back([=,
                                             &CodeGen](PassBuilder &Builder) {
    if (CodeGen.DisableLLVMPasses)
      return runBeforeFirstPass(Builder, [=](Module &M) {
        Annotate(M);
        if (!AnnotateOnly)
          runPipeline(M, "ferry");
      });
    Builder.registerPipelineStartEPCallback(
        [=](ModulePassManager &Passes, OptimizationLevel) {
          Passes.addPass(CallbackPass(Annotate));
          if (!BackEnd)
            return;
          addEarlyPasses(Passes);
          Passes.addPass(CallbackPass(BackEnd));
        });
    registerExtensionPoints(Builder);
    if (OnDevice && WantsCode)
      Builder.registerOptimizerLastEPCallback(
          [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
            Passes.addPass(CallbackPass(diagnoseBackEndErrors));
          });
  });
}
