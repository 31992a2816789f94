//===- Frontend.cpp - One side's parser, which stays open -----------------===//
//
// It generates no code. Generator.cpp does that afterwards, and only for a cell
// that both sides have accepted, so a failed cell leaves no code to clean up.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Frontend.h"

#include "clang-plugin/preamble/PreambleCache.h"
#include "clang-plugin/sema/EndOfFileLists.h"
#include "tools/session/Printers.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/HeaderSearch.h"
#include "clang/Sema/SemaConsumer.h"
#include "llvm/Support/BuryPointer.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

SmallVector<VarDecl *> repl::inlineMembersOf(const Decl &D) {
  SmallVector<VarDecl *> Found;
  if (const auto *Class = dyn_cast<CXXRecordDecl>(&D);
      Class && !Class->isTemplated() &&
      !isa<ClassTemplateSpecializationDecl>(Class))
    for (Decl *Member : Class->noload_decls()) {
      if (auto *Variable = dyn_cast<VarDecl>(Member);
          Variable && Variable->isInlineSpecified() && !Variable->isConstexpr())
        Found.push_back(Variable);
      Found.append(inlineMembersOf(*Member));
    }
  return Found;
}

/// Logs the diagnostics, and records the earlier declarations that an error
/// about a redefinition points to.
class Frontend::Listener : public DiagnosticConsumer {
public:
  explicit Listener(Frontend &Owner) : Owner(Owner) {
    // A #line directive gives each cell its number.
    Plain.ShowPresumedLoc = true;
    restart();
  }

  std::unique_ptr<DiagnosticBuffer> restart() {
    Conflicts.clear();
    auto Next = std::make_unique<DiagnosticBuffer>(Plain);
    Next->BeginSourceFile(Owner.CI ? Owner.CI->getLangOpts() : NoLanguage,
                          nullptr);
    return std::exchange(Log, std::move(Next));
  }

  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Info) override {
    Log->HandleDiagnostic(Level, Info);
    if (Level != DiagnosticsEngine::Note)
      AfterError = Level >= DiagnosticsEngine::Error && Owner.P &&
                   Owner.sema().CurContext->getRedeclContext()->isFileContext();
    else if (AfterError &&
             llvm::is_contained<unsigned>(
                 {diag::note_previous_definition,
                  diag::note_previous_declaration, diag::note_previous_use,
                  diag::note_template_prev_declaration},
                 Info.getID()))
      Conflicts.push_back(Info.getLocation());
  }

  std::vector<SourceLocation> Conflicts;

private:
  Frontend &Owner;
  DiagnosticOptions Plain;
  LangOptions NoLanguage;
  std::unique_ptr<DiagnosticBuffer> Log;
  bool AfterError = false;
};

class Frontend::Collector : public SemaConsumer {
public:
  explicit Collector(std::vector<Decl *> &Fresh) : Fresh(Fresh) {}

private:
  void InitializeSema(Sema &Given) override { S = &Given; }
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group) {
      if (auto *F = dyn_cast<FunctionDecl>(D); F && S)
        definePrinter(*S, *F);
      collect(*D);
    }
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *F) override { collect(*F); }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *V) override {
    collect(*V);
  }

  void collect(Decl &D) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(D))
      for (Decl *Inner : cast<DeclContext>(D).noload_decls())
        collect(*Inner);
    else if (isa<CXXRecordDecl>(D))
      llvm::append_range(Fresh, inlineMembersOf(D));
    else if (isa<FunctionDecl, VarDecl>(D) && !D.isTemplated())
      Fresh.push_back(&D);
  }

  std::vector<Decl *> &Fresh;
  Sema *S = nullptr;
};

class Frontend::Action : public ASTFrontendAction {
public:
  Action(Frontend &Owner, StringRef Cache) : Owner(Owner) {
    Opts.Cache = Cache;
  }

private:
  TranslationUnitKind getTranslationUnitKind() override {
    return TU_Incremental;
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    std::vector<std::unique_ptr<ASTConsumer>> InOrder;
    if (auto Preamble = Opts.Cache.empty()
                            ? nullptr
                            : usePreambleCache(CI, Opts,
                                               FerryConsumer::preambleHooks(
                                                   /*InSession=*/true)))
      InOrder.push_back(std::move(Preamble));
    InOrder.push_back(FerryConsumer::surroundForSession(
        CI, std::make_unique<Collector>(Owner.Fresh)));
    return std::make_unique<MultiplexConsumer>(std::move(InOrder));
  }

  Frontend &Owner;
  Options Opts;
};

/// The listener reads other members, so it is made last.
Frontend::Frontend() { DiagListener = std::make_unique<Listener>(*this); }

/// Clang cannot take apart a compilation that has not ended.
Frontend::~Frontend() {
  llvm::BuryPointer(std::move(P));
  llvm::BuryPointer(std::move(Running));
  llvm::BuryPointer(std::move(CI));
}

llvm::Expected<std::unique_ptr<Frontend>>
Frontend::create(ArrayRef<std::string> Flags, StringRef Cache) {
  std::unique_ptr<Frontend> Made(new Frontend);
  auto Failure = [&] {
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    llvm::StringSet<> Shown;
    Made->takeDiagnostics()->printNew(Out, Shown);
    return llvm::createStringError("Clang cannot start:\n" +
                                   StringRef(Text).rtrim());
  };
  SmallVector<const char *> Words = {FERRY_CLANG};
  for (const std::string &Flag : Flags)
    Words.push_back(Flag.c_str());
  Words.append({"-S", "-o", "-", "-x", "cuda", "-"});
  DiagnosticOptions ForDriver;
  CreateInvocationOptions How;
  How.Diags = llvm::makeIntrusiveRefCnt<DiagnosticsEngine>(
      DiagnosticIDs::create(), ForDriver, Made->DiagListener.get(),
      /*ShouldOwnClient=*/false);
  How.Diags->setIgnoreAllWarnings(true);
  std::shared_ptr<CompilerInvocation> Invocation = createInvocation(Words, How);
  if (!Invocation || How.Diags->hasErrorOccurred())
    return Failure();
  FrontendInputFile &Input = Invocation->getFrontendOpts().Inputs.front();
  Input = FrontendInputFile(
      llvm::MemoryBufferRef("#include <ferry/cell.h>\n", "<session>"),
      Input.getKind());
  Invocation->getCodeGenOpts().CXXCtorDtorAliases = false;
  Invocation->getCodeGenOpts().ClearASTBeforeBackend = false;

  Made->CI = std::make_unique<CompilerInstance>(std::move(Invocation));
  CompilerInstance &CI = *Made->CI;
  Made->DiagListener->restart();
  CI.createVirtualFileSystem();
  CI.createDiagnostics(Made->DiagListener.get(), /*ShouldOwnClient=*/false);
  Made->Running = std::make_unique<Action>(*Made, Cache);
  if (!CI.createTarget() ||
      !Made->Running->BeginSourceFile(CI, CI.getFrontendOpts().Inputs.front()))
    return Failure();

  CI.getPreprocessor().enableIncrementalProcessing();
  CI.createSema(TU_Incremental, nullptr);
  Made->P = std::make_unique<Parser>(CI.getPreprocessor(), CI.getSema(),
                                     /*SkipFunctionBodies=*/false);
  if (ExternalASTSource *Precompiled = CI.getASTContext().getExternalSource())
    Precompiled->StartTranslationUnit(&CI.getASTConsumer());
  CI.getPreprocessor().EnterMainSourceFile();
  Made->P->Initialize();
  Made->parseToEnd({}, "", /*Repeated=*/false);
  if (CI.getDiagnostics().hasErrorOccurred())
    return Failure();
  Made->Names.emplace(CI.getSema());
  return Made;
}

void Frontend::parseToEnd(FileID Cell, StringRef Name, bool Repeated) {
  Sema &S = sema();
  auto State = Sema::ModuleImportState::NotACXX20Module;
  for (bool AtEnd = false; !AtEnd;) {
    SourceLocation At =
        S.SourceMgr.getExpansionLoc(P->getCurToken().getLocation());
    if (Cell.isValid() && S.SourceMgr.getFileID(At) == Cell &&
        (Repeated ? P->getCurToken().isNot(tok::eof) : isAtStatement(*P))) {
      WrappedStatement Made = wrapStatement(
          *P, (Name + "_" + Twine(Wrapped.size() + 1)).str(), Repeated);
      Wrapped.push_back(Made);
      S.Consumer.HandleTopLevelDecl(DeclGroupRef(Made.Function));
      Fresh.push_back(Made.Runner);
      continue;
    }
    Parser::DeclGroupPtrTy Group;
    AtEnd = P->ParseTopLevelDecl(Group, State);
    if (Group)
      S.Consumer.HandleTopLevelDecl(Group.get());
  }
  clearEndOfFileLists(S);
}

/// Forgets the current cell, except for the definitions from its headers. Those
/// stay declared, so a later cell must generate their code.
void Frontend::discardCellState() {
  const SourceManager &Sources = sema().SourceMgr;
  llvm::erase_if(Fresh, [&](const Decl *D) {
    const auto *F = dyn_cast<FunctionDecl>(D);
    const FileEntry *File = Sources.getFileEntryForID(
        Sources.getFileID(Sources.getExpansionLoc(D->getLocation())));
    return D->isInvalidDecl() || ((!File || Sources.isFileOverridden(File)) &&
                                  !(F && F->isTemplateInstantiation()));
  });
  Wrapped.clear();
  plugin().runCodeGen([&](OverlayTable &Overlays) {
    Overlays.forget([&](const Decl *D) { return Names->isHidden(D); });
  });
  CI->getDiagnostics().Reset(/*soft=*/true);
}

bool Frontend::parse(StringRef Code, unsigned CellNumber, bool Repeated) {
  SourceManager &Sources = CI->getSourceManager();
  std::string Number = std::to_string(CellNumber);
  // Each cell needs a file entry, since Clang treats all buffers that have none
  // as the same file.
  FileEntryRef File = CI->getFileManager().getVirtualFileRef(
      "cell " + Number, off_t(Code.size() + 1), 0);
  Sources.overrideFileContents(File, llvm::MemoryBuffer::getMemBufferCopy(
                                         (Code + "\n").str(), File.getName()));
  // The search for a quoted header expects a record of the file that includes
  // it.
  CI->getPreprocessor().getHeaderSearchInfo().getFileInfo(File);
  for (unsigned Attempt = 0;; ++Attempt) {
    FileID Cell = Sources.createFileID(
        File, Sources.getLocForEndOfFile(Sources.getMainFileID()),
        SrcMgr::C_User);
    Names->begin(Cell);
    CI->getPreprocessor().EnterSourceFile(Cell, nullptr, {});
    P->ConsumeToken();
    parseToEnd(Cell,
               WrapperPrefix.str() + Number +
                   (Attempt ? "_again" + std::to_string(Attempt) : ""),
               Repeated);
    Names->end();
    if (!CI->getDiagnostics().hasErrorOccurred()) {
      Names->tagReplacements(CellNumber);
      return true;
    }
    if (!Names->hideConflicts(DiagListener->Conflicts))
      return false;
    discardCellState();
    DiagListener->restart();
  }
}

bool Frontend::isWrapper(const Decl *D) const {
  return llvm::any_of(Wrapped, [&](const WrappedStatement &Each) {
    return Each.Function == D || Each.Runner == D;
  });
}

void Frontend::commit() {
  Names->commit();
  Fresh.clear();
  Wrapped.clear();
}

void Frontend::rollBack() {
  Names->rollBack();
  discardCellState();
}

void Frontend::undo() {
  Names->undo();
  discardCellState();
}

std::unique_ptr<DiagnosticBuffer> Frontend::takeDiagnostics() {
  return DiagListener->restart();
}
