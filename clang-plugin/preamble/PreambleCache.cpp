//===- PreambleCache.cpp - Precompile the start of a file -----------------===//
//
// The preamble is Clang's CUDA prelude, the -include files, and the lines
// `#include <...>` at the top of the source, which are then skipped there.
//
// A precompiled header keeps neither warnings nor what UnsavedState.cpp looks
// for. A preamble that has any of these gets an entry with only the reason, and
// the prelude alone is used instead.
//
// Clang's own validation of a precompiled header lets macros differ, and does
// not notice a new header that hides an old one on the include path. It is
// switched off, and the key and a RecordingFileSystem decide whether an entry
// is valid.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/preamble/PreambleCache.h"

#include "clang-plugin/overlays/OverlayTable.h"
#include "clang-plugin/preamble/RecordingFileSystem.h"
#include "clang-plugin/preamble/UnsavedState.h"
#include "clang-plugin/sema/EndOfFileLists.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/FatbinPath.h"
#include "runtime/format/DiskCache.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/Version.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Serialization/ASTWriter.h"
#include "clang/Serialization/InMemoryModuleCache.h"
#include "clang/Serialization/ModuleCache.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/xxhash.h"

#include <dlfcn.h>

using namespace clang;
using namespace ferry;
using format::DiskCache;

namespace {

constexpr llvm::StringLiteral Prelude = "__clang_cuda_runtime_wrapper.h";
constexpr llvm::StringLiteral SourceName = "/<preamble>",
                              CompiledName = "/<precompiled preamble>";
/// Starts an entry that holds a reason in the place of a precompiled header.
constexpr llvm::StringLiteral ObstacleMark = "no PCH: ";

struct Preamble {
  /// The number of -include files, and the lines from the source.
  size_t Forced = 1;
  std::string Lines;
  /// How much of the source they stand for.
  unsigned Bytes = 0;

  bool isPreludeAlone() const { return Forced == 1 && !Bytes; }
};

/// Finds the `#include <...>` lines at the top of \p Source. It stops at the
/// first line that holds anything more than such a directive and a comment.
Preamble findPreamble(const CompilerInstance &CI, StringRef Source) {
  static const llvm::Regex Include(
      R"(^#[ 	]*include[ 	]*(<[^>\]+>)[ 	]*(//[^\]*)?$)");
  Preamble Found = {CI.getPreprocessorOpts().Includes.size(), "", 0};
  Lexer Words(SourceLocation(), CI.getLangOpts(), Source.begin(),
              Source.begin(), Source.end());
  for (Token Next; !Words.LexFromRawLexer(Next) && Next.is(tok::hash) &&
                   Next.isAtStartOfLine();) {
    size_t Start = Words.getCurrentBufferOffset() - Next.getLength(),
           End = Source.find('\n', Start);
    SmallVector<StringRef> Parts;
    if (End == StringRef::npos ||
        !Include.match(Source.slice(Start, End).rtrim(), &Parts))
      break;
    Found.Lines += ("#include " + Parts[1] + "\n").str();
    Words.seek(Found.Bytes = End + 1, /*IsAtStartOfLine=*/true);
  }
  return Found;
}

bool isModuleUnit(const LangOptions &Language, StringRef Source) {
  Lexer Words(SourceLocation(), Language, Source.begin(), Source.begin(),
              Source.end());
  Token First;
  Words.LexFromRawLexer(First);
  return Language.CPlusPlusModules && First.is(tok::raw_identifier) &&
         llvm::is_contained({"module", "export"}, First.getRawIdentifier());
}

/// Returns the invocation that precompiles \p Wanted. Options that differ from
/// one source file to the next are cleared, so that files can share the result.
std::shared_ptr<CompilerInvocation> invocationFor(CompilerInstance &CI,
                                                  const Preamble &Wanted) {
  auto Made = std::make_shared<CompilerInvocation>(CI.getInvocation());
  const FrontendOptions &Given = CI.getFrontendOpts();
  // Static, because Clang's constructor leaves some flags uninitialized, and
  // they would make the key differ from run to run.
  static const FrontendOptions Defaults;
  FrontendOptions &Frontend = Made->getFrontendOpts() = Defaults;
  Frontend.Inputs = {
      FrontendInputFile(SourceName, Given.Inputs.front().getKind())};
  Frontend.DashX = Given.DashX;
  Frontend.ProgramAction = frontend::GeneratePCH;

  Frontend.AuxTriple = Given.AuxTriple;
  Frontend.AuxTargetCPU = Given.AuxTargetCPU;
  Frontend.AuxTargetFeatures = Given.AuxTargetFeatures;
  Made->getDependencyOutputOpts() = {};
  Made->getPreprocessorOpts().Includes.resize(Wanted.Forced);
  Made->getLangOpts().CUID.clear();
  Made->getLangOpts().CompilingPCH = true;
  // Instantiating templates early is safe only for the standard headers, such
  // as <vector>. Another library's may find declarations that come later.
  Made->getLangOpts().PCHInstantiateTemplates =
      Wanted.Forced == 1 &&
      Wanted.Lines.find_first_of("./") == std::string::npos;
  DiagnosticOptions &Diagnostics = Made->getDiagnosticOpts();
  Diagnostics.ShowColors = false;
  Diagnostics.MessageLength = 0;
  CodeGenOptions &CodeGen = Made->getCodeGenOpts();
  for (std::string *Own :
       {&Diagnostics.DiagnosticSerializationFile,
        &Diagnostics.DiagnosticLogFile, &CodeGen.MainFileName,
        &fatbinPath(CodeGen), &CodeGen.DebugCompilationDir,
        &CodeGen.CoverageCompilationDir, &CodeGen.CoverageDataFile,
        &CodeGen.CoverageNotesFile, &CodeGen.SplitDwarfFile,
        &CodeGen.SplitDwarfOutput, &CodeGen.OptRecordFile,
        &CodeGen.StackUsageOutput, &CodeGen.DwarfDebugFlags,
        &CodeGen.RecordCommandLine})
    Own->clear();
  CodeGen.OffloadObjects.clear();
  CodeGen.CommandLineArgs.clear();
  return Made;
}

/// Writes a string that changes when the library holding \p Code is replaced.
void describeLibrary(raw_ostream &Out, const void *Code) {
  Dl_info Where = {};
  llvm::sys::fs::file_status Status;
  if (dladdr(Code, &Where) && !llvm::sys::fs::status(Where.dli_fname, Status))
    Out << Status.getUniqueID().getFile() << ' ' << Status.getSize() << ' '
        << Status.getLastModificationTime().time_since_epoch().count() << '\0';
}

std::string keyOf(const CompilerInstance &CI,
                  const CompilerInvocation &Compiles, const Preamble &Wanted) {
  std::string Key;
  llvm::raw_string_ostream Out(Key);
  Out << getClangFullVersion() << '\0' << FERRY_VERSION << '\0' << Wanted.Lines
      << '\0';
  describeLibrary(Out, reinterpret_cast<const void *>(&getClangFullVersion));
  describeLibrary(Out, reinterpret_cast<const void *>(&keyOf));
  Compiles.generateCC1CommandLine(
      [&](const Twine &Word) { Out << Word << '\0'; });
  // Clang looks for an -include file here first.
  if (Wanted.Forced > 1 ||
      llvm::any_of(CI.getHeaderSearchOpts().UserEntries, [](auto &Entry) {
        return llvm::sys::path::is_relative(Entry.Path);
      }))
    if (auto Folder = CI.getVirtualFileSystem().getCurrentWorkingDirectory())
      Out << *Folder;
  return Key;
}

/// Writes a precompiled header that is quick to load, and that gives the same
/// object file as the headers themselves would.
class PruningPCHGenerator : public PCHGenerator {
public:
  using PCHGenerator::PCHGenerator;

private:
  void InitializeSema(Sema &Given) override {
    PCHGenerator::InitializeSema(*(S = &Given));
  }
  void HandleTranslationUnit(ASTContext &Context) override {
    pruneEndOfFileLists(*S);
    keepOrder(*Context.getTranslationUnitDecl());
    PCHGenerator::HandleTranslationUnit(Context);
  }

  /// Gives the definitions their IDs in source order. Code generation sees them
  /// in the order of their IDs, and by default those in namespaces come last,
  /// which would reorder the global constructors.
  void keepOrder(const DeclContext &Scope) {
    for (const Decl *D : Scope.decls()) {
      if (isa<NamespaceDecl, LinkageSpecDecl>(D))
        keepOrder(*cast<DeclContext>(D));
      else if (isa<VarDecl, FunctionDecl, FileScopeAsmDecl>(D) &&
               (isa<FileScopeAsmDecl>(D) || S->Context.DeclMustBeEmitted(D)))
        getWriter().GetDeclRef(D);
    }
  }

  Sema *S = nullptr;
};

class Precompile : public ASTFrontendAction {
public:
  explicit Precompile(const PreambleHooks &Hooks) : Hooks(Hooks) {}

  std::shared_ptr<PCHBuffer> Result = std::make_shared<PCHBuffer>();
  /// Why the result must not be used, if there is a reason.
  StringRef Obstacle = HeadersDoNotCompile;

private:
  TranslationUnitKind getTranslationUnitKind() override { return TU_Prefix; }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    auto Callbacks = std::make_unique<UnsavedState>(CI.getPreprocessor());
    Unsaved = Callbacks.get();
    CI.getPreprocessor().addPPCallbacks(std::move(Callbacks));
    auto Generator = std::make_unique<PruningPCHGenerator>(
        CI.getPreprocessor(), CI.getModuleCache(), CompiledName, "", Result,
        CI.getCodeGenOpts(), ArrayRef<std::shared_ptr<ModuleFileExtension>>(),
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false);
    if (!Hooks.AddConsumers)
      return Generator;
    return Hooks.AddConsumers(CI, std::move(Generator));
  }
  void EndSourceFileAction() override {
    CompilerInstance &CI = getCompilerInstance();
    if (!CI.hasSema())
      return;
    Obstacle = Hooks.FindObstacle(CI.getSema());
    if (Obstacle.empty())
      Obstacle = Unsaved->describe(CI.getSema());
  }

  const PreambleHooks &Hooks;
  const UnsavedState *Unsaved = nullptr;
};

/// Detects any diagnostic. The counters of the base class leave out remarks.
struct DiagnosticDetector : DiagnosticConsumer {
  void HandleDiagnostic(DiagnosticsEngine::Level, const Diagnostic &) override {
    SawDiagnostic = true;
  }
  bool SawDiagnostic = false;
};

void remark(CompilerInstance &CI, const Twine &Text, bool Missed) {
  const CodeGenOptions &Asked = CI.getCodeGenOpts();
  if (Asked.OptimizationRemark.patternMatches("ferry-cache") ||
      (Missed && Asked.OptimizationRemarkMissed.patternMatches("ferry-cache")))
    diagnose(
        CI.getDiagnostics(), DiagnosticsEngine::Remark, {},
        Twine(CI.getLangOpts().CUDAIsDevice ? CI.getTargetOpts().CPU : "host") +
            ": " + Text);
}

/// The precompiled preamble, or else nothing after a remark that says why.
std::optional<DiskCache::Entry> obtain(CompilerInstance &CI,
                                       const DiskCache &Folder,
                                       const Preamble &Wanted,
                                       const PreambleHooks &Hooks) {
  std::shared_ptr<CompilerInvocation> Compiles = invocationFor(CI, Wanted);
  std::string Key = keyOf(CI, *Compiles, Wanted);
  StringRef What = Wanted.isPreludeAlone()
                       ? "the prelude"
                       : "the prelude and the first includes";
  auto GiveUp = [&](StringRef Why) {
    remark(CI, "cannot precompile " + What + ": " + Why, /*Missed=*/true);
    return std::nullopt;
  };
  if (std::optional<DiskCache::Entry> Known = Folder.read(Key);
      Known && RecordingFileSystem::isUpToDate(Known->Notes)) {
    if (StringRef Why = Known->Data; Why.consume_front(ObstacleMark))
      return GiveUp(Why);
    remark(CI, "reused " + What, /*Missed=*/false);
    return Known;
  }
  if (!Folder.hasRoom())
    return GiveUp("the cache folder is full or read-only");

  Compiles->getPreprocessorOpts().addRemappedFile(
      SourceName,
      llvm::MemoryBuffer::getMemBufferCopy(Wanted.Lines, SourceName).release());
  auto Recorder = llvm::makeIntrusiveRefCnt<RecordingFileSystem>(
      CI.getVirtualFileSystemPtr());
  DiagnosticDetector Detector;
  Precompile Action(Hooks);
  {
    // It is freed, so that the compilation can use its memory.
    CompilerInstance Builder(Compiles);

    Builder.setVirtualFileSystem(Recorder);
    Builder.createDiagnostics(&Detector, /*ShouldOwnClient=*/false);
    Builder.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
    Builder.ExecuteAction(Action);
  }
  StringRef Obstacle = Detector.SawDiagnostic ? "a header gives a diagnostic"
                       : Recorder->hasReadThroughDot()
                           ? "a header is found through '.'"
                       : Action.Obstacle.empty() && !Action.Result->IsComplete
                           ? "Clang wrote no precompiled header"
                           : Action.Obstacle;
  if (!Obstacle.empty()) {
    Folder.write(Key, (ObstacleMark + Obstacle).str(), Recorder->serialize());
    return GiveUp(Obstacle);
  }
  auto Bytes = std::make_unique<llvm::SmallVectorMemoryBuffer>(
      std::move(Action.Result->Data), /*RequiresNullTerminator=*/false);
  StringRef Data = Bytes->getBuffer();
  if (Folder.write(Key, Data, Recorder->serialize()))
    remark(CI, "precompiled " + What, /*Missed=*/false);
  else
    remark(CI, "nothing is cached: there is no room for " + What,
           /*Missed=*/true);
  return DiskCache::Entry{std::move(Bytes), Data, ""};
}

/// Keeps the precompiled header's bytes alive. It also replaces the predefines
/// that Clang sets on loading the header, which would define the command line's
/// macros a second time.
class PreambleUser : public SemaConsumer {
public:
  PreambleUser(DiskCache::Entry Held, std::string Predefines)
      : Held(std::move(Held)), Predefines(std::move(Predefines)) {}
  void InitializeSema(Sema &S) override {
    S.getPreprocessor().setPredefines(Predefines);
  }
  /// Code generation knows only the functions that have been loaded.
  void HandleTranslationUnit(ASTContext &Context) override {
    if (Context.getLangOpts().CUDAIsDevice)
      findComplexHelpers(Context);
  }

private:
  DiskCache::Entry Held;
  std::string Predefines;
};

/// Why nothing can be cached for \p CI, if there is a reason.
StringRef findObstacle(CompilerInstance &CI) {
  const PreprocessorOptions &Given = CI.getPreprocessorOpts();
  const HeaderSearchOptions &Search = CI.getHeaderSearchOpts();
  const FrontendOptions &Frontend = CI.getFrontendOpts();
  const LangOptions &Language = CI.getLangOpts();
  // From C++20 on LangOptions::Modules is always set, and says nothing about
  // whether the file uses any.
  bool UsesModules =
      (Language.Modules && !Language.CPlusPlusModules) ||
      Language.isCompilingModule() || Search.ImplicitModuleMaps ||
      !Search.ModuleCachePath.empty() || !Search.PrebuiltModuleFiles.empty() ||
      !Search.PrebuiltModulePaths.empty() || !Frontend.ModuleFiles.empty() ||
      !Frontend.ModuleMapFiles.empty() || !Frontend.ModuleOutputPath.empty();
  const struct {
    unsigned Holds;
    StringRef Reason;
  } Obstacles[] = {
      {Frontend.Inputs.front().isPreprocessed(), "the input is preprocessed"},
      {!Given.ImplicitPCHInclude.empty(), "-include-pch is given"},
      {Given.Includes.empty() || Given.Includes.front() != Prelude,
       "Clang's CUDA prelude is not included first"},
      {UsesModules, "modules are in use"},
      {Language.CompilingPCH, "the output is a precompiled header"},
      {!Given.MacroIncludes.empty(), "-imacros is given"},
      {!Given.RemappedFiles.empty(), "-remap-file is given"},
      {!Search.VFSOverlayFiles.empty(), "-ivfsoverlay is given"},
      {CI.getCodeGenOpts().MacroDebugInfo, "-fdebug-macro is given"},
      {CI.getDependencyOutputOpts().ShowHeaderIncludes, "-H is given"},
      {CI.getDiagnosticOpts().VerifyDiagnostics, "-verify is given"}};
  for (auto [Holds, Reason] : Obstacles)
    if (Holds)
      return Reason;
  return "";
}

} // namespace

std::unique_ptr<ASTConsumer>
ferry::usePreambleCache(CompilerInstance &CI, const Options &Opts,
                        const PreambleHooks &Hooks) {
  auto GiveUp = [&](const Twine &Why) {
    remark(CI, "nothing is cached: " + Why, /*Missed=*/true);
    return nullptr;
  };
  if (StringRef Obstacle = findObstacle(CI); !Obstacle.empty())
    return GiveUp(Obstacle);
  std::string Problem;
  std::optional<DiskCache> Folder = DiskCache::open(
      Opts.Cache, Opts.CacheMebibytes << 20,
      [](std::string_view Bytes) {
        return llvm::xxh3_64bits(StringRef(Bytes));
      },
      Problem);
  if (!Folder)
    return GiveUp(Problem);
  SourceManager &Sources = CI.getSourceManager();
  std::optional<StringRef> Source =
      Sources.getBufferDataOrNone(Sources.getMainFileID());
  if (!Source)
    return GiveUp("the source cannot be read");
  if (isModuleUnit(CI.getLangOpts(), *Source))
    return GiveUp("modules are in use");

  Preamble Used = findPreamble(CI, *Source);
  // An overlay must be known before any device function is generated.
  if (!Used.isPreludeAlone() && mayDefineOverlay(*Source)) {
    remark(CI,
           "cannot precompile the prelude and the first includes: the source "
           "may define an overlay",
           /*Missed=*/true);
    Used = {};
  }
  std::optional<DiskCache::Entry> Found = obtain(CI, *Folder, Used, Hooks);
  if (!Found && !Used.isPreludeAlone())
    Found = obtain(CI, *Folder, Used = {}, Hooks);
  if (!Found)
    return nullptr;

  PreprocessorOptions &Given = CI.getPreprocessorOpts();
  CI.getFileManager().getVirtualFileRef(
      CompiledName, static_cast<off_t>(Found->Data.size()), 0);
  CI.getModuleCache().getInMemoryModuleCache().addBuiltPCM(
      CompiledName,
      llvm::MemoryBuffer::getMemBuffer(Found->Data, CompiledName,
                                       /*RequiresNullTerminator=*/false));
  Given.ImplicitPCHInclude = CompiledName;
  // Assumption: with this, Clang accepts the header that Ferry has validated.
  Given.DisablePCHOrModuleValidation = DisableValidationForModuleKind::PCH;
  Preprocessor &PP = CI.getPreprocessor();
  // From C++20 on, Clang enters the name of each builtin after it has opened
  // the precompiled header, which loads all that is declared with a name that
  // is new. A name that is entered before is looked up only when it is used.
  if (CI.getLangOpts().Modules)
    PP.getBuiltinInfo().initializeBuiltins(PP.getIdentifierTable(),
                                           CI.getLangOpts());
  if (Used.Bytes)
    PP.setSkipMainFilePreamble(Used.Bytes, /*StartOfLine=*/true);
  std::string Rest = "# 1 \"<built-in>\" 1\n";
  for (const std::string &Name : llvm::drop_begin(Given.Includes, Used.Forced))
    Rest += "#include \"" + Name + "\"\n";
  return std::make_unique<PreambleUser>(std::move(*Found), Rest);
}
