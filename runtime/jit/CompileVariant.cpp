//===- CompileVariant.cpp - From a kernel's IR and values to a fatbin -----===//
//
// The entry point of libferry_jit. compile() has the order of the steps. It
// starts no other program, and writes no file.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/Passes.h"
#include "llvm-passes/host/StackFrames.h"
#include "llvm-passes/nvvm/Compile.h"
#include "llvm-passes/nvvm/toolkit/Assembler.h"
#include "llvm-passes/support/BackEndErrors.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/IRUtils.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "runtime/jit/ImportSymbols.h"
#include "runtime/jit/KnownValues.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>
#include <mutex>
#include <thread>

using namespace ferry;
using namespace ferry::jit;
using namespace llvm;

namespace {

struct FoldPass : PassInfoMixin<FoldPass> {
  explicit FoldPass(KnownValues &Values) : Values(Values) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    if (!Values.fold(F, FAM))
      return PreservedAnalyses::all();
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
  KnownValues &Values;
};

class VariantCompilation {
public:
  VariantCompilation(const format::Specialization &Of,
                     format::VariantTarget For)
      : Of(Of), For(For), Job(nvvm::jobFor(Of.Options)) {}

  Error compile(StringRef Key, format::CompiledVariant &Result);

private:
  Error load();
  void optimize(KnownValues &Values);
  std::string guardRecursion();
  void embedForSimulator();
  Expected<std::string> generatePTX();
  Expected<std::string> assemble(StringRef PTX, bool HasLines) const;
  Error reportedErrors() const;
  std::vector<std::string> tools() const;

  const format::Specialization &Of;
  const format::VariantTarget For;
  nvvm::Job Job;
  std::string Log;
  LLVMContext Context;
  std::unique_ptr<Module> M;
  Function *Kernel = nullptr;
  std::unique_ptr<TargetMachine> Machine;
};

} // namespace

Error VariantCompilation::reportedErrors() const {
  return Context.getDiagHandlerPtr()->HasErrors
             ? createStringError(StringRef(Log).trim())
             : Error::success();
}

Error VariantCompilation::load() {
  Context.setDiscardValueNames(true);
  Context.setDiagnosticHandler(std::make_unique<DiagnosticWriter>(Log));
  SmallVector<uint8_t, 0> Bitcode;
  if (Error Failure = compression::zlib::decompress(
          arrayRefFromStringRef(Of.Bitcode), Bitcode, Of.BitcodeSize))
    return Failure;
  if (Error Failure =
          parseBitcodeFile({toStringRef(Bitcode), ""}, Context).moveInto(M))
    return Failure;
  auto Found = find_if(*M, std::mem_fn(&Function::hasKernelCallingConv));
  if (Found == M->end())
    return createStringError("its IR has no kernel");
  Kernel = &*Found;

  // The program may run on another machine than the one that compiled it.
  if (!sys::fs::exists(Job.With.Libdevice))
    Job.With = {"", Job.With.LibNVVM, ""};
  const unsigned PTXVersion = ptxVersionIn(
      Kernel->getFnAttribute("target-features").getValueAsString());
  Job.For.Architecture = architectureOf(*M);
  Job.For.PTXVersion = [PTXVersion] { return PTXVersion; };
  Job.Isolated = false;
  if (Error Failure = createNVPTXMachine(Job.For.Architecture, PTXVersion)
                          .moveInto(Machine))
    return Failure;
  // -fcuda-short-ptr has given the module another layout.
  M->setDataLayout(Machine->createDataLayout());
  if (!Of.Options.NoContraction)
    Machine->Options.AllowFPOpFusion = FPOpFusion::Fast;

  if (For.IsSimulator)
    requestBitcode(*M);
  else if (!all_of(M->debug_compile_units(),
                   std::mem_fn(&DICompileUnit::isDebugDirectivesOnly)))
    StripDebugInfo(*M);
  return Error::success();
}

void VariantCompilation::optimize(KnownValues &Values) {
  PipelineTuningOptions Tuning;
  Tuning.SLPVectorization = true;
  PassBuilder Builder(Machine.get(), Tuning);
  Builder.registerPipelineParsingCallback(
      [&](StringRef Name, FunctionPassManager &Passes, auto) {
        if (Name == "fold")
          Passes.addPass(FoldPass(Values));
        return Name == "fold";
      });
  Builder.registerPeepholeEPCallback(
      [&](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(FoldPass(Values));
      });
  // The bounds of a loop must be constants, and it must be rotated, before its
  // reads can be seen to stay inside an array.
  const std::string First = "function(fold,sroa,early-cse),ipsccp,function("
                            "simplifycfg,loop(loop-rotate),fold),";
  // libNVVM does best on code that is not optimized.
  runPipeline(*M,
              First + (Of.Options.UsesLibNVVM
                           ? "globaldce,cgscc(inline,function(sroa,early-cse,"
                             "fold,simplifycfg,tailcallelim)),globaldce"
                           : "default<O3>,function(fold,instsimplify,adce)"),
              Builder);
}

/// \returns the manifest with the stack frames, if the variant recurses.
std::string VariantCompilation::guardRecursion() {
  if (!mayRecurse(*M))
    return "";
  format::Manifest Own;
  Own.Kernels.emplace_back().Symbol = Kernel->getName();
  Own.Kernels.back().Recurses = true;
  addBlob(*M, format::BlobKind::Manifest, encode(Own));
  M->getOrInsertNamedMetadata(GuardRequest);
  ferry::guardRecursion(*M);
  Own = takeManifest(*M);
  return Own.Kernels.back().Recurses ? encode(Own) : "";
}

/// The simulator needs the bodies of libdevice, and libNVVM has its own.
void VariantCompilation::embedForSimulator() {
  std::string Libdevice;
  if (Of.Options.UsesLibNVVM)
    Libdevice =
        expectedToOptional(Job.With.find("nvvm/libdevice/libdevice.10.bc"))
            .value_or("");
  if (!Libdevice.empty())
    linkLibdevice(*M, Libdevice);
  embedBitcode(*M);
  if (!Libdevice.empty())
    unlinkLibdevice(*M, Libdevice);
}

Expected<std::string> VariantCompilation::generatePTX() {
  SmallString<0> PTX;
  runBackEnd(*M, [&] {
    if (Of.Options.UsesLibNVVM) {
      PTX = nvvm::compile(*M, Job).value_or("");
      return;
    }
    raw_svector_ostream Out(PTX);
    legacy::PassManager Passes;
    Machine->addPassesToEmitFile(Passes, Out, nullptr,
                                 CodeGenFileType::AssemblyFile);
    Passes.run(*M);
  });
  if (Error Failure = reportedErrors())
    return Failure;
  return PTX.str().str();
}

/// The largest number that stands before \p Unit in the assembler's \p Log.
static unsigned mostOf(StringRef Log, StringRef Unit) {
  unsigned Most = 0;
  for (size_t End; (End = Log.find(Unit)) != StringRef::npos;
       Log = Log.drop_front(End + Unit.size()))
    if (unsigned Number = 0;
        to_integer(Log.take_front(End).rsplit(' ').second, Number))
      Most = std::max(Most, Number);
  return Most;
}

/// ptxas spends registers on unrolled code, and a kernel that waits for memory
/// is then slower than its general code, with fewer threads at a time. So a
/// variant keeps the general code's occupancy if that spills next to nothing.
Expected<std::string> VariantCompilation::assemble(StringRef PTX,
                                                   bool HasLines) const {
  std::vector<std::string> Options = {"-arch=" + Job.For.Architecture,
                                      "-verbose", "-Xptxas=-v"};
  if (HasLines)
    Options.emplace_back("-lineinfo");
  std::string Report;
  Expected<std::string> Free = nvvm::assemble(Job.With, PTX, Options, Report);
  // Registers are given out in eights, and 32 still allow the most threads.
  const unsigned Limit =
      std::max<unsigned>(alignTo(For.GeneralRegisters, 8), 32);
  if (!Free || mostOf(Report, " registers") <= Limit ||
      PTX.contains("\n.maxntid") || PTX.contains("\n.maxnreg"))
    return Free;
  constexpr unsigned SmallSpill = 32;
  Options.push_back("-maxrregcount=" + std::to_string(Limit));
  std::optional<std::string> Limited =
      expectedToOptional(nvvm::assemble(Job.With, PTX, Options, Report));
  if (!Limited || mostOf(Report, " bytes spill stores") > SmallSpill)
    return Free;
  return std::move(*Limited);
}

std::vector<std::string> VariantCompilation::tools() const {
  // This searches all of LLVM's symbols.
  static const char *const LLVM = [] {
    Dl_info Found;
    dladdr(reinterpret_cast<void *>(&parseBitcodeFile), &Found);
    return Found.dli_fname;
  }();
  std::vector<std::string> Paths = {LLVM};
  auto Add = [&](Expected<std::string> Path) {
    if (auto Found = expectedToOptional(std::move(Path)))
      Paths.push_back(*Found);
  };
  if (!For.IsSimulator)
    Add(Job.With.findLibrary("nvJitLink"));
  if (Of.Options.UsesLibNVVM) {
    Add(Job.With.LibNVVM.empty() ? Job.With.findLibrary("nvvm")
                                 : Job.With.LibNVVM);
    Add(Job.With.find("nvvm/libdevice/libdevice.10.bc"));
  }
  return Paths;
}

Error VariantCompilation::compile(StringRef Key,
                                  format::CompiledVariant &Result) {
  if (Error Failure = load())
    return Failure;
  // Loading it takes about as long as the steps before its first use. Nothing
  // waits for the thread, in case this one holds the loader's lock.
  static std::once_flag Started;
  if (!For.IsSimulator)
    std::call_once(Started, [&] {
      std::thread(nvvm::warmUpAssembler, Job.With).detach();
    });
  KnownValues Values(*Kernel, Of, Key);
  optimize(Values);
  runPipeline(*M, "ferry-table-reads", Machine.get());
  hoistLoadsOfAllDispatches(*M);
  supplyErrorOutput(*M);
  escapeNames(*M);
  Result.Symbol = Kernel->getName();
  Result.Manifest = guardRecursion();
  guardArguments(*Kernel, Values);
  if (Error Failure = importSymbols(*M).moveInto(Result.Imports))
    return Failure;
  if (For.IsSimulator)
    embedForSimulator();
  reconvergeAfterRecursion(*M);

  const bool HasLines = !M->debug_compile_units().empty();
  Expected<std::string> PTX = generatePTX();
  if (!PTX)
    return PTX.takeError();
  // The driver compiles the PTX for a GPU that is newer than the cubin.
  std::vector<format::NewImage> Images = {{Job.For.Architecture, *PTX}};
  std::string Cubin, Problem;
  if (!For.IsSimulator) {
    if (Error Failure = assemble(*PTX, HasLines).moveInto(Cubin))
      return Failure;
    Images.push_back({Job.For.Architecture, Cubin});
    if (!Result.Manifest.empty())
      measureStackFrames(Result.Manifest, Cubin);
  }
  Result.Tools = tools();
  return format::writeFatbin(Images, Result.Fatbin, Problem)
             ? Error::success()
             : createStringError(Problem);
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT format::VariantCompiler
    ferry_compile_variant_v1;

bool ferry_compile_variant_v1(const format::Specialization &Of,
                              const std::string &Key, format::VariantTarget For,
                              format::CompiledVariant &Result,
                              std::string &Error) {
  Error = toString(VariantCompilation(Of, For).compile(Key, Result));
  return Error.empty();
}
