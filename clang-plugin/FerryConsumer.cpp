//===- FerryConsumer.cpp - Ferry's part in compiling one side -------------===//

#include "clang-plugin/FerryConsumer.h"

#include "clang-plugin/WriteBackCheck.h"
#include "clang-plugin/annotate/ManifestReader.h"
#include "clang-plugin/annotate/MarkedVariables.h"
#include "clang-plugin/annotate/SpecializeCheck.h"
#include "clang-plugin/codegen/PassHooks.h"
#include "clang-plugin/driver/ToolkitCheck.h"
#include "clang-plugin/inference/HostDeviceInference.h"
#include "clang-plugin/overlays/OverlayFolding.h"
#include "clang-plugin/sema/EndOfFileLists.h"
#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"

#include <mutex>

using namespace clang;
using namespace ferry;

namespace {
/// An attribute's handler is given only the Sema, so this maps each Sema to its
/// consumer. With in-memory, several compilations run on different threads.
struct ConsumerTable {
  std::mutex Lock;
  llvm::DenseMap<const Sema *, FerryConsumer *> BySema;

  /// The table is never destroyed, since a compilation may outlive it
  /// otherwise.
  static ConsumerTable &get() {
    static auto *Table = new ConsumerTable;
    return *Table;
  }
};
} // namespace

/// Runs after code generation, and undoes what beforeCodeGen() has done. It
/// must override the same callbacks as those that call beforeCodeGen().
class FerryConsumer::PostCodeGenConsumer : public SemaConsumer {
  void InitializeSema(Sema &S) override { Owner = FerryConsumer::of(S); }
  void notify() {
    if (Owner)
      Owner->afterCodeGen();
  }
  bool HandleTopLevelDecl(DeclGroupRef) override {
    notify();
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *) override { notify(); }
  void HandleTagDeclDefinition(TagDecl *) override { notify(); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *) override { notify(); }
  void HandleVTable(CXXRecordDecl *) override { notify(); }

  FerryConsumer *Owner = nullptr;
};

/// Searches the text of each of the user's files for an overlay, as the
/// preprocessor enters it.
class FerryConsumer::OverlayPrescan : public PPCallbacks {
public:
  explicit OverlayPrescan(FerryConsumer &Owner) : Owner(Owner) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason Reason,
                        SrcMgr::CharacteristicKind Kind, FileID,
                        SourceLocation) override {
    if (Reason != LexedFileChangeReason::EnterFile || Kind != SrcMgr::C_User)
      return;
    StringRef Text = Owner.CI.getSourceManager().getBufferData(File);
    Owner.DelayCodeGen |= mayDefineOverlay(Text);
  }

private:
  FerryConsumer &Owner;
};

/// Installs the hooks into Sema after Clang's CUDA prelude. The prelude needs
/// nothing from Ferry, and is most of the work in a small file.
class FerryConsumer::PreludeEnd : public PPCallbacks {
public:
  explicit PreludeEnd(FerryConsumer &Owner) : Owner(Owner) {}

  void LexedFileChanged(FileID File, LexedFileChangeReason Reason,
                        SrcMgr::CharacteristicKind, FileID,
                        SourceLocation) override {
    if (Reason == LexedFileChangeReason::ExitFile &&
        (File == Owner.CI.getPreprocessor().getPredefinesFileID() ||
         File == Owner.CI.getSourceManager().getMainFileID()) &&
        !std::exchange(Passed, true))
      Owner.installHooks();
  }

private:
  FerryConsumer &Owner;
  bool Passed = false;
};

std::unique_ptr<ASTConsumer> FerryConsumer::create(CompilerInstance &CI,
                                                   const Options &Opts) {
  auto *Made = new FerryConsumer(CI, Opts);
  installPassHooks(CI, Opts, [Made](llvm::Module &M) {
    annotate(M, Made->Found, *Made->Types);
  });
  return std::unique_ptr<ASTConsumer>(Made);
}

std::unique_ptr<ASTConsumer>
FerryConsumer::surroundForSession(CompilerInstance &CI,
                                  std::unique_ptr<ASTConsumer> Main) {
  std::vector<std::unique_ptr<ASTConsumer>> InOrder;
  InOrder.emplace_back(new FerryConsumer(CI, {}));
  InOrder.push_back(std::move(Main));
  InOrder.push_back(createPostCodeGenConsumer());
  return std::make_unique<MultiplexConsumer>(std::move(InOrder));
}

std::unique_ptr<ASTConsumer> FerryConsumer::createPostCodeGenConsumer() {
  return std::make_unique<PostCodeGenConsumer>();
}

PreambleHooks FerryConsumer::preambleHooks(bool InSession) {
  PreambleHooks Hooks;
  if (InSession)
    Hooks.AddConsumers = surroundForSession;
  Hooks.FindObstacle = [](Sema &S) -> StringRef {
    const FerryConsumer *Consumer = of(S);
    if (!Consumer)
      return HeadersDoNotCompile;
    return Consumer->DelayCodeGen ? "a header may define an overlay" : "";
  };
  return Hooks;
}

FerryConsumer *FerryConsumer::of(Sema &S) {
  ConsumerTable &Table = ConsumerTable::get();
  std::scoped_lock Guard(Table.Lock);
  return Table.BySema.lookup(&S);
}

FerryConsumer::~FerryConsumer() {
  // The Sema is destroyed first, so another may have its address by now.
  ConsumerTable &Table = ConsumerTable::get();
  std::scoped_lock Guard(Table.Lock);
  if (Table.BySema.lookup(S) == this)
    Table.BySema.erase(S);
}

FerryConsumer::FerryConsumer(CompilerInstance &CI, const Options &Opts)
    : CI(CI), OnDevice(CI.getLangOpts().CUDAIsDevice) {
  CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  ModuleNote &Module = Found.Notes.Module;
  Module.Relocatable = CI.getLangOpts().GPURelocatableDeviceCode;
  Module.EmbedBitcode = Opts.EmbedBitcode;
  Module.UsesHeap = Opts.UsesHeap;
  if (OnDevice) {
    if (CodeGen.getDebugInfo() == llvm::codegenoptions::NoDebugInfo) {
      // The lowering for libNVVM needs the lines too, and drops them itself.
      Module.LocationsOnly = !Opts.UseLibNVVM;
      CodeGen.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
      CodeGen.DebugColumnInfo = true;
    }
    Module.Libdevice = libdeviceOf(CodeGen);
    Module.BackEnd = backEndOptions(CI, Opts);
    CI.getPreprocessor().addPPCallbacks(
        std::make_unique<OverlayPrescan>(*this));
  }
}

void FerryConsumer::InitializeSema(Sema &TheSema) {
  S = &TheSema;
  Overlays.emplace(*S);
  Constexprs.emplace(*S);
  {
    ConsumerTable &Table = ConsumerTable::get();
    std::scoped_lock Guard(Table.Lock);
    Table.BySema[S] = this;
  }
  const PreprocessorOptions &Given = CI.getPreprocessorOpts();
  if (Given.Includes.empty() ||
      Given.Includes.front() != "__clang_cuda_runtime_wrapper.h" ||
      !Given.ImplicitPCHInclude.empty())
    return installHooks();
  S->getPreprocessor().addPPCallbacks(std::make_unique<PreludeEnd>(*this));
}

void FerryConsumer::installHooks() {
  Bodies.start(*S);
  // Assumption: nothing else sets a token watcher. There can be only one.
  S->getPreprocessor().setTokenWatcher([this](const Token &Next) {
    Bodies.sawToken(Next);
    if (Overlays->empty())
      return;
    // By the time that another token is lexed outside all functions, the last
    // overlay's declaration is complete.
    if (S->CurContext->isFileContext())
      resolveOverlays();
    Constexprs->watch(Next);
  });
}

void FerryConsumer::addOverlay(FunctionDecl &Overlay, Expr &Original,
                               OverlayNote::Claim Mode) {
  Overlays->add(Overlay, Original, Mode);
  DelayCodeGen = true;
}

void FerryConsumer::resolveOverlays() {
  for (const OverlayUse &Use : Overlays->resolvePending())
    Constexprs->add(Use);
}

void FerryConsumer::checkAttributes() {
  for (const ValueDecl *D : std::exchange(UncheckedSpecialized, {}))
    checkSpecialized(*D);
  TypeDescriber Traits(*S);
  for (auto [D, At] : std::exchange(UncheckedWriteBacks, {}))
    if (const auto *Variable = dyn_cast<VarDecl>(D);
        Variable && Variable->hasGlobalStorage())
      markReferent(*Variable);
    else if (const char *Problem = findWriteBackProblem(*D, Traits))
      error(S->Diags, At, Twine("[[ferry::writeback]] ") + Problem);
}

void FerryConsumer::beforeCodeGen() {
  ++CodeGenDepth;
  Bodies.suspend();
  Constexprs->suspend();
}

void FerryConsumer::afterCodeGen() {
  assert(CodeGenDepth && "afterCodeGen() without beforeCodeGen()");
  Hidden.restore();
  if (!--CodeGenDepth && !AtEndOfTU)
    Constexprs->resume();
  Bodies.resume();
}

void FerryConsumer::runCodeGen(
    llvm::function_ref<void(OverlayTable &)> Generate) {
  resolveOverlays();
  checkAttributes();
  beforeCodeGen();
  Generate(*Overlays);
  afterCodeGen();
  Roots.clear();
}

/// Records the roots in \p D, and hides those whose code generation must wait.
void FerryConsumer::inspect(Decl &D) {
  if (isa<NamespaceDecl, LinkageSpecDecl, ExportDecl>(D)) {
    for (Decl *Inner : cast<DeclContext>(D).noload_decls())
      inspect(*Inner);
    return;
  }
  auto *F = dyn_cast<FunctionDecl>(&D);
  if (F ? !F->doesThisDeclarationHaveABody() : !isa<VarDecl>(D))
    return;
  if (!OnDevice && Constexprs && !Constexprs->empty())
    undoFolds(D);
  if (D.isInvalidDecl() || D.isTemplated() || !D.hasAttrs())
    return;

  if (!F) {
    if (OnDevice &&
        (D.hasAttr<CUDADeviceAttr>() || D.hasAttr<CUDAConstantAttr>()) &&
        !cast<VarDecl>(D).isConstexpr() && cast<VarDecl>(D).hasInit())
      Roots.insert(&D);
    return;
  }
  if (!F->hasAttr<CUDAGlobalAttr>() &&
      !(OnDevice && isDeviceCode(*F) && isAlwaysEmitted(*F)))
    return;
  Roots.insert(F);
  if (!OnDevice || !DelayCodeGen) {
    Generated.Functions.insert(F);
    return;
  }
  Delayed.insert(F);
  Hidden.hide(*F);
}

bool FerryConsumer::HandleTopLevelDecl(DeclGroupRef Group) {
  for (Decl *D : Group) {
    if (const auto *Linkage = dyn_cast<LinkageSpecDecl>(D);
        Linkage && !Linkage->hasBraces() && !Linkage->decls_empty())
      D = *Linkage->decls_begin();
    if (auto *F = dyn_cast<FunctionDecl>(D))
      Bodies.finishedFunction(*F);
  }
  beforeCodeGen();
  if (!AtEndOfTU)
    for (Decl *D : Group)
      inspect(*D);
  return true;
}

/// A precompiled header hands over its definitions before there is a Sema.
void FerryConsumer::HandleInterestingDecl(DeclGroupRef Group) {
  if (S)
    beforeCodeGen();
  if (!AtEndOfTU)
    for (Decl *D : Group)
      inspect(*D);
}

void FerryConsumer::HandleInlineFunctionDefinition(FunctionDecl *F) {
  Bodies.finishedFunction(*F);
  beforeCodeGen();
  if (!OnDevice || F->hasAttr<CUDAGlobalAttr>())
    inspect(*F);
}

void FerryConsumer::HandleTagDeclDefinition(TagDecl *Class) {
  Bodies.finishedClass(*Class);
  if (const auto *Record = dyn_cast<CXXRecordDecl>(Class))
    DeletedFunctions::demoteMembers(*Record);
  beforeCodeGen();
}

void FerryConsumer::HandleCXXStaticMemberVarInstantiation(VarDecl *) {
  beforeCodeGen();
}

/// Clang may emit a virtual table before the end of the file, and leaves out of
/// it whatever is not device code by then. Assumption: it calls this first.
void FerryConsumer::HandleVTable(CXXRecordDecl *Class) {
  beforeCodeGen();
  if (!OnDevice || AtEndOfTU || S->Diags.hasErrorOccurred() ||
      S->TUKind == TU_Incremental)
    return;
  Generated.VTables.insert(Class->getCanonicalDecl());
  if (std::exchange(RootsForVTables, Roots.size()) == Roots.size())
    return;
  DeviceCallGraph Graph;
  for (Decl *Root : Roots)
    Graph.add(*Root);
  Graph.run();
  for (CXXMethodDecl *Overrider : Graph.Overriders)
    HostDeviceInference::addHostDeviceAttrs(*Overrider);
}

void FerryConsumer::HandleTranslationUnit(ASTContext &) {
  AtEndOfTU = true;
  Constexprs->suspend();
  resolveOverlays();
  checkAttributes();
  Types.emplace(*S, Found.Notes.Module.UsesHeap);
  SmallVector<VarDecl *> Marked;
  if (!OnDevice) {
    if (llvm::Error Failure =
            readDeviceManifests(CI).moveInto(Found.Notes.Manifests))
      error(S->Diags, {}, toString(std::move(Failure)));
    Found.Notes.Module.CudaVersion = cudartVersion(S->getPreprocessor());
    if (S->TUKind == TU_Complete)
      Marked = findMarkedVariables(S->Context);
  }
  // Assumption: CodeGen reads this option only when it finishes the module, and
  // then writes the map that Annotator::takeDeclarations() reads.
  CI.getCodeGenOpts().EmitDeclMetadata =
      OnDevice || !Marked.empty() ||
      llvm::any_of(Found.Notes.Manifests,
                   [](const auto &Each) { return !Each.Bytes.empty(); });
  if (S->TUKind == TU_Prefix)
    saveKernelsForPCH(*S, Roots.getArrayRef());
  else
    Roots.insert_range(precompiledKernels(*S));
  if (S->Diags.hasErrorOccurred() || !CI.getCodeGenOpts().EmitDeclMetadata ||
      S->TUKind != TU_Complete)
    return;
  PendingDecls Pending =
      OnDevice ? finalizeDevice(*S, CI.getCodeGenOpts(), Roots.getArrayRef(),
                                *Overlays, Generated, *Types, Found)
               : finalizeHost(*S, Roots.getArrayRef(), Marked, *Types, Found);
  if (!Pending.Needed.empty())
    Delayed.insert(keepAlive(S->Context, Pending.Needed));
  for (FunctionDecl *F :
       llvm::concat<FunctionDecl *const>(Pending.DeclsToEmit, Delayed))
    S->Consumer.HandleTopLevelDecl(DeclGroupRef(F));
}
