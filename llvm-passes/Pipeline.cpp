//===- Pipeline.cpp - The order of the passes -----------------------------===//
//
// The early passes run before the optimizer, which would delete or rename what
// the annotations refer to, and which must see the hidden parameters to make
// them as fast as arguments. They share one decoded copy of the annotations,
// so each is a function in the table below rather than a pass of its own.
//
// The late passes need optimized code, and no annotations.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"

#include "llvm-passes/nvvm/Legalize.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace ferry;
using namespace llvm;

namespace {

struct NamedStep {
  StringLiteral Name;
  bool OnDevice;
  AnnotatedStep *Run;
};

constexpr NamedStep EarlySteps[] = {
    {"ferry-overlays", true, substituteOverlays},
    {"ferry-library", true, linkDeviceLibrary},
    {"ferry-validate", true, validateDeviceCode},
    {"ferry-inline", true, inlineEarly},
    {"ferry-constants", true, placeConstants},
    {"ferry-globals", true, captureHostData},
    {"ferry-launches", false, interceptLaunches},
};

/// Leaves no trace of the plugin, so that running again does nothing.
void dropAnnotations(Module &M, const Annotations &Notes) {
  Annotations::erase(M);
  for (Function &F : M) {
    for (const char *Tag :
         {SystemFunctionTag, InferredFunctionTag, CastResultTag, CallTypesTag})
      F.setMetadata(Tag, nullptr);
    for (Instruction &I : instructions(F))
      if (isa<CallBase>(I))
        I.setMetadata(CallTypesTag, nullptr);
  }
  // The simulator's messages give lines even without -g.
  if (Notes.Module.EmbedBitcode && M.getTargetTriple().isNVPTX())
    requestBitcode(M);
  else if (Notes.Module.LocationsOnly)
    StripDebugInfo(M);
}

struct EarlyPass : PassInfoMixin<EarlyPass> {
  explicit EarlyPass(ArrayRef<NamedStep> Steps) : Steps(Steps) {}
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!Annotations::presentIn(M))
      return PreservedAnalyses::all();
    Expected<Annotations> Notes = Annotations::read(M);
    if (!Notes) {
      M.getContext().emitError("ferry: " + toString(Notes.takeError()));
      discardCode(M);
      return PreservedAnalyses::none();
    }
    // The steps delete what the metadata points to.
    Annotations::erase(M);
    for (const NamedStep &Step : Steps) {
      if (Step.OnDevice == M.getTargetTriple().isNVPTX() &&
          !Step.Run(M, *Notes)) {
        discardCode(M);
        return PreservedAnalyses::none();
      }
    }
    if (Steps.size() == std::size(EarlySteps))
      dropAnnotations(M, *Notes);
    else
      Notes->write(M);
    return PreservedAnalyses::none();
  }

  ArrayRef<NamedStep> Steps;
};

struct LateLibraryPass : PassInfoMixin<LateLibraryPass> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!linkDeviceLibraryLate(M))
      return PreservedAnalyses::all();
    runPipeline(M,
                "cgscc(inline,function(sroa,early-cse,simplifycfg)),globaldce");
    return PreservedAnalyses::none();
  }
};

struct TableReadsPass : PassInfoMixin<TableReadsPass> {
  static bool isRequired() { return true; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    return protectTableReads(F, FAM) ? PreservedAnalyses::none()
                                     : PreservedAnalyses::all();
  }
};

struct PrinterPass : PassInfoMixin<PrinterPass> {
  using Printer = void(const Module &, raw_ostream &);
  explicit PrinterPass(Printer *Print) : Print(Print) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    buffer_ostream Out(errs());
    Print(M, Out);
    return PreservedAnalyses::all();
  }

  Printer *Print;
};

struct FinishingPass : PassInfoMixin<FinishingPass> {
  constexpr FinishingPass(StringLiteral Name, bool (*Step)(Module &))
      : Name(Name), Step(Step) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    return Step(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  StringLiteral Name;
  /// It returns whether it has changed the module.
  bool (*Step)(Module &);
};

constexpr FinishingPass FinishingPasses[] = {
    {"ferry-dispatch-loads", hoistDispatchLoads},
    {"ferry-stderr", supplyErrorOutput},
    {"ferry-names", escapeNames},
    {"ferry-recursion", guardRecursion},
    {"ferry-set-up", addSetUpKernel},
    {"ferry-embed-bitcode", embedBitcode},
    // The simulator has no warps that run in step.
    {"ferry-reconverge", reconvergeAfterRecursion},
};

} // namespace

void ferry::addEarlyPasses(ModulePassManager &Passes) {
  Passes.addPass(EarlyPass(EarlySteps));
}

void ferry::addLatePasses(ModulePassManager &Passes) {
  Passes.addPass(LateLibraryPass());
  Passes.addPass(createModuleToFunctionPassAdaptor(TableReadsPass()));
  addFinishingPasses(Passes);
}

void ferry::addFinishingPasses(ModulePassManager &Passes) {
  for (const FinishingPass &Each : FinishingPasses)
    Passes.addPass(FinishingPass(Each));
}

void ferry::registerPassNames(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback([](StringRef Name,
                                             ModulePassManager &Passes, auto) {
    const NamedStep *Step =
        find_if(EarlySteps, [&](const NamedStep &S) { return S.Name == Name; });
    if (Step != std::end(EarlySteps)) {
      Passes.addPass(EarlyPass(*Step));
    } else if (Name == "ferry") {
      addEarlyPasses(Passes);
      addLatePasses(Passes);
    } else if (Name == "ferry-early") {
      addEarlyPasses(Passes);
    } else if (Name == "ferry-prepare") {
      Passes.addPass(
          EarlyPass(ArrayRef(EarlySteps).take_until([](const NamedStep &S) {
            return S.Run == captureHostData;
          })));
    } else if (Name == "print<ferry-access>") {
      Passes.addPass(PrinterPass(printAccessAnalysis));
    } else if (Name == "print<ferry-manifest>") {
      Passes.addPass(PrinterPass(printStoredManifests));
    } else if (Name == "ferry-library-late") {
      Passes.addPass(LateLibraryPass());
    } else if (Name == "ferry-table-reads") {
      Passes.addPass(createModuleToFunctionPassAdaptor(TableReadsPass()));
    } else if (Name == "ferry-finish") {
      addFinishingPasses(Passes);
    } else if (const FinishingPass *Last = find_if(
                   FinishingPasses,
                   [&](const FinishingPass &P) { return P.Name == Name; });
               Last != std::end(FinishingPasses)) {
      Passes.addPass(FinishingPass(*Last));
    } else {
      return nvvm::addPassNamed(Name, Passes);
    }
    return true;
  });
}

void ferry::registerExtensionPoints(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        addEarlyPasses(Passes);
      });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        addLatePasses(Passes);
      });
}

void ferry::runPipeline(Module &M, StringRef Pipeline, TargetMachine *Machine) {
  PassBuilder Builder(Machine);
  runPipeline(M, Pipeline, Builder);
}

void ferry::runPipeline(Module &M, StringRef Pipeline, PassBuilder &Builder) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  registerPassNames(Builder);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  ModulePassManager Passes;
  cantFail(Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(M, Modules);
}
