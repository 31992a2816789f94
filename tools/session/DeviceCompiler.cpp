//===- DeviceCompiler.cpp - Device code for a cell ------------------------===//
//
// The host code says which kernels and variables it registers. Those make one
// module, with a copy of each function that they reach, whichever cell has it.
//
//===----------------------------------------------------------------------===//

#include "tools/session/DeviceCompiler.h"

#include "clang-plugin/codegen/NVVMBackEnd.h"
#include "clang-plugin/codegen/PassHooks.h"
#include "clang-plugin/inference/HostDeviceInference.h"
#include "clang-plugin/support/CUDATargets.h"
#include "llvm-passes/Passes.h"
#include "llvm-passes/host/StackFrames.h"
#include "llvm-passes/nvvm/Compile.h"
#include "llvm-passes/nvvm/toolkit/Assembler.h"
#include "llvm-passes/support/BackEndErrors.h"
#include "llvm-passes/support/Diagnostics.h"
#include "llvm-passes/support/FatbinImages.h"
#include "llvm-passes/support/NVPTXTarget.h"
#include "llvm-passes/support/PTXNames.h"
#include "tools/session/DeviceVariables.h"
#include "tools/session/Symbols.h"
#include "tools/session/run/KernelNames.h"
#include "clang/AST/Mangle.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

llvm::Expected<std::unique_ptr<DeviceCompiler>>
DeviceCompiler::create(const Setup &Chosen, StringRef Cache,
                       const Program &Target) {
  std::unique_ptr<DeviceCompiler> Made(new DeviceCompiler(Chosen, Target));
  std::vector<std::string> Own = Chosen.ClangFlags;
  Own.emplace_back("--cuda-device-only");
  if (llvm::Error Failure = Frontend::create(Own, Cache).moveInto(Made->FE))
    return Failure;
  const TargetOptions &TargetOpts = Made->FE->instance().getTargetOpts();
  unsigned PTXVersion =
      ptxVersionIn(llvm::join(TargetOpts.FeaturesAsWritten, ","));
  if (llvm::Error Failure = createNVPTXMachine(TargetOpts.CPU, PTXVersion)
                                .moveInto(Made->BackEnd))
    return Failure;
  Made->BackEnd->Options.AllowFPOpFusion = llvm::FPOpFusion::Fast;
  return Made;
}

void DeviceCompiler::indexSymbols() {
  std::unique_ptr<MangleContext> Mangler(
      FE->sema().Context.createMangleContext());
  for (Decl *D : FE->fresh()) {
    auto *Kernel =
        D->hasAttr<CUDAGlobalAttr>() ? dyn_cast<FunctionDecl>(D) : nullptr;
    auto *Variable =
        D->hasAttr<CUDADeviceAttr>() || D->hasAttr<CUDAConstantAttr>()
            ? dyn_cast<VarDecl>(D)
            : nullptr;
    if ((!Kernel && !Variable) || D->isInvalidDecl())
      continue;
    std::string Symbol;
    llvm::raw_string_ostream Out(Symbol);
    if (!Mangler->shouldMangleDeclName(cast<NamedDecl>(D)))
      Out << cast<NamedDecl>(D)->getName();
    else
      Mangler->mangleName(Kernel
                              ? GlobalDecl(Kernel, KernelReferenceKind::Kernel)
                              : GlobalDecl(Variable),
                          Out);
    BySymbol[Symbol] = D;
  }
}

GeneratedCode DeviceCompiler::generateAnnotated(ArrayRef<Decl *> Roots,
                                                llvm::LLVMContext &Context) {
  Sema &S = FE->sema();
  const CodeGenOptions &Options = FE->instance().getCodeGenOpts();
  GeneratedCode Code;
  FE->plugin().runCodeGen([&](OverlayTable &Overlays) {
    TypeDescriber Types(S, Chosen.UsesHeap);
    Findings Found;
    Found.Notes.Module = {MetadataVersion,       /*LocationsOnly=*/true,
                          /*Relocatable=*/false, Target.isSimulator(),
                          libdeviceOf(Options),  /*InSession=*/true};
    Found.Notes.Module.UsesHeap = Chosen.UsesHeap;
    Found.Notes.Module.BackEnd = backEnd();
    SmallVector<ValueDecl *> Kept;
    for (Decl *Root : Roots)
      Kept.push_back(cast<ValueDecl>(Root));
    DeclSet ToEmit(llvm::from_range, findComplexHelpers(S.Context));
    llvm::SetVector<const CXXRecordDecl *> Classes;
    auto AddDefinitions = [&](ArrayRef<Decl *> More) {
      auto Inferred = std::move(Found.Inferred);
      PendingDecls Ready =
          finalizeDevice(S, Options, More, Overlays, {}, Types, Found);
      Found.Inferred.insert_range(Inferred);
      for (const Decl *D : Ready.Reached) {
        if (Decl *Definition = definitionOf(*D))
          ToEmit.insert(Definition);
        if (const auto *Method = dyn_cast<CXXMethodDecl>(D))
          Classes.insert(Method->getParent());
      }
      return Ready;
    };
    Kept.append(AddDefinitions(Roots).Needed);
    if (!S.Diags.hasErrorOccurred())
      Code = generate(
          *FE, Context, ToEmit, Kept,
          [](StringRef, const Decl &) { return false; },
          [&](ArrayRef<Decl *> More) { AddDefinitions(More); });
    if (Code.IR)
      annotate(*Code.IR, Found, Types);
    Found.HostStatics.restoreBodies();
    // A later cell may derive from these.
    for (const CXXRecordDecl *Class : Classes)
      HostDeviceInference::restoreVirtualFunctions(*Class);
  });
  return Code;
}

format::BackEndOptions DeviceCompiler::backEnd() {
  Options Given;
  Given.UseLibNVVM = Chosen.UsesLibNVVM;
  return backEndOptions(FE->instance(), Given);
}

std::optional<std::string>
DeviceCompiler::emitPTX(llvm::Module &M, StoredIR &Optimized, bool &Recurses) {
  runPipeline(M, "globaldce");
  if (Chosen.UsesLibNVVM) {
    format::BackEndOptions Options = backEnd();
    Options.Libdevice = libdeviceOf(FE->instance().getCodeGenOpts());
    nvvm::Job Wanted = nvvm::jobFor(Options);
    Wanted.For.Architecture = FE->instance().getTargetOpts().CPU;
    Optimized = StoredIR(M);
    Recurses = mayRecurse(M);
    return compileWithLibNVVM(M, Wanted);
  }
  runPipeline(M, "default<O2>,ferry-table-reads", BackEnd.get());
  Optimized = StoredIR(M);
  Recurses = mayRecurse(M);
  runPipeline(M, "ferry-finish");
  SmallString<0> PTX;
  llvm::raw_svector_ostream Out(PTX);
  runBackEnd(M, [&] {
    llvm::legacy::PassManager Passes;
    BackEnd->addPassesToEmitFile(Passes, Out, nullptr,
                                 llvm::CodeGenFileType::AssemblyFile);
    Passes.run(M);
  });
  return PTX.str().str();
}

llvm::Expected<std::string> DeviceCompiler::assemble(StringRef PTX) {
  const std::string &Architecture = FE->instance().getTargetOpts().CPU;
  std::string Log, Code = PTX.str(), Fatbin;
  if (!Target.isSimulator())
    if (llvm::Error Failure =
            nvvm::assemble(nvvm::Toolkit::around(
                               libdeviceOf(FE->instance().getCodeGenOpts())),
                           PTX, {"-arch=" + Architecture}, Log)
                .moveInto(Code))
      return Failure;
  if (!format::writeFatbin({{Architecture, Code}}, Fatbin, Log))
    return llvm::createStringError(Log);
  return Fatbin;
}

std::optional<DeviceImage>
DeviceCompiler::compile(ArrayRef<std::string> Symbols,
                        llvm::LLVMContext &Context) {
  SmallVector<Decl *> Roots;
  for (const std::string &Symbol : Symbols) {
    Decl *Known = hasUnnamedType(Symbol) ? nullptr : BySymbol.lookup(Symbol);
    if (Decl *Definition = Known ? definitionOf(*Known) : nullptr) {
      Roots.push_back(Definition);
      continue;
    }
    Context.emitError("ferry: the device side has no '" + sourceName(Symbol) +
                      "'; define it outside any __CUDA_ARCH__ condition, and "
                      "give each type in it a name");
    return std::nullopt;
  }
  GeneratedCode Code = generateAnnotated(Roots, Context);
  if (!Code.IR)
    return std::nullopt;
  llvm::Module &M = *Code.IR;
  // Code generation sees all that the call graph has reached, and only the
  // symbols that were asked for are kept.
  for (llvm::GlobalObject &Global : M.global_objects())
    if (llvm::is_contained(Symbols, Global.getName()))
      Global.setLinkage(llvm::GlobalValue::ExternalLinkage);
  markConstantsExternallyInitialized(Code);
  runPipeline(M, "ferry-early");
  DeviceImage Image;
  Image.UsesHeap = Chosen.UsesHeap;
  if (Context.getDiagHandlerPtr()->HasErrors ||
      !shareVariables(Code, Target, Image) ||
      !linkLibdevice(M, libdeviceOf(FE->instance().getCodeGenOpts())))
    return std::nullopt;
  Listing Output;
  for (llvm::Function &F : M) {
    if (F.hasKernelCallingConv())
      Output.Kernels.push_back(ptxName(F.getName()));
    else if (!F.isDeclaration())
      F.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  bool Recurses = false;
  std::optional<std::string> PTX = emitPTX(M, Output.IR, Recurses);
  if (!PTX || Context.getDiagHandlerPtr()->HasErrors)
    return std::nullopt;
  Assembling = std::async(std::launch::async, [this, Text = *PTX] {
    Assembled Made;
    Made.Problem = toString(assemble(Text).moveInto(Made.Fatbin));
    return Made;
  });
  for (std::string &Manifest :
       findBlobs(format::BlobKind::Manifest, {0, true, *PTX}))
    Image.Manifest = std::move(Manifest);
  // Otherwise the host code is compiled while the assembler runs.
  if (Recurses)
    if (auto Images =
            expectedToOptional(readFatbinImages(Assembling.get().Fatbin)))
      for (const format::Image &Each : *Images)
        measureStackFrames(Image.Manifest, Each.Bytes);
  for (StringRef Line : llvm::split(*PTX, '\n'))
    if (!Line.contains(" ferry_bitcode[") && !Line.contains(" ferry_manifest["))
      (Output.PTX += Line) += '\n';
  Listings.push_back(std::move(Output));
  return Image;
}

llvm::Error DeviceCompiler::awaitFatbin(DeviceImage &Image) {
  const Assembled &Made = Assembling.get();
  Image.Fatbin = Made.Fatbin;
  return Made.Problem.empty() ? llvm::Error::success()
                              : llvm::createStringError(Made.Problem);
}

llvm::Expected<DeviceCompiler::FoundKernels>
DeviceCompiler::findKernels(StringRef Name) const {
  for (const Listing &Each : llvm::reverse(Listings)) {
    FoundKernels Found = {&Each, {}};
    for (const std::string &Symbol : Each.Kernels) {
      std::string Kernel = withoutCarrier(Symbol), Full = sourceName(Kernel);
      if (FE->history().isHidden(BySymbol.lookup(fromPTXName(Kernel))))
        continue;
      if (Name.empty() || Name == Full ||
          Name == StringRef(Full).split('<').first)
        Found.Symbols.push_back(Symbol);
    }
    if (!Found.Symbols.empty())
      return Found;
  }
  return llvm::createStringError(Name.empty() ? "no kernel has been compiled"
                                              : "no kernel '" + Name +
                                                    "' has been compiled");
}
