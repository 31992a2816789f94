//===- Plugin.cpp - Where Clang meets Ferry -------------------------------===//

#include "clang-plugin/FerryConsumer.h"

#include "clang-plugin/driver/DependencyOutput.h"
#include "clang-plugin/driver/InProcessDeviceCompile.h"
#include "clang-plugin/driver/ToolkitCheck.h"
#include "clang-plugin/preamble/PreambleCache.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Config/abi-breaking.h"

using namespace clang;
using namespace ferry;

static void defineFerryMacro(Preprocessor &PP) {
  IdentifierInfo *Name = PP.getIdentifierInfo("__FERRY__");
  if (Name->hadMacroDefinition())
    return;
  Token One;
  One.startToken();
  One.setKind(tok::numeric_constant);
  PP.CreateString("1", One);
  MacroInfo *Macro = PP.AllocateMacroInfo(One.getLocation());
  Macro->setDefinitionEndLoc(One.getLocation());
  Macro->setTokens(One, PP.getPreprocessorAllocator());
  PP.appendDefMacroDirective(Name, Macro);
}

namespace {

class BeforeCodeGen : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &CI,
                 const std::vector<std::string> &Arguments) override {
    llvm::Expected<Options> Parsed = Options::parse(Arguments);
    if (!Parsed) {
      error(CI.getDiagnostics(), {}, toString(Parsed.takeError()));
      return false;
    }
    Opts = *Parsed;
    if (Opts.Help && !CI.getLangOpts().CUDAIsDevice)
      Options::printHelp(llvm::outs());
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    Preprocessor &PP = CI.getPreprocessor();
    PP.setPredefines("#ifndef __FERRY__\n#define __FERRY__ 1\n#endif\n" +
                     PP.getPredefines());
    if (!CI.getLangOpts().CUDA || CI.getLangOpts().HIP)
      return std::make_unique<ASTConsumer>();
    std::vector<std::unique_ptr<ASTConsumer>> InOrder;
    if (Opts.CheckToolkit)
      InOrder.push_back(checkToolkit(CI));
    if (Opts.InMemory)
      InOrder.push_back(startDeviceCompilations(CI, Opts));
    if (!Opts.Cache.empty())
      InOrder.push_back(usePreambleCache(
          CI, Opts, FerryConsumer::preambleHooks(/*InSession=*/false)));
    InOrder.push_back(completeDependencies(CI));
    llvm::erase(InOrder, nullptr);
    if (InOrder.empty())
      return FerryConsumer::create(CI, Opts);
    InOrder.push_back(FerryConsumer::create(CI, Opts));
    return std::make_unique<MultiplexConsumer>(std::move(InOrder));
  }

  Options Opts;
};

class AfterCodeGen : public PluginASTAction {
  ActionType getActionType() override { return AddAfterMainAction; }
  bool ParseArgs(const CompilerInstance &CI,
                 const std::vector<std::string> &) override {
    return CI.getLangOpts().CUDA;
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return FerryConsumer::createPostCodeGenConsumer();
  }
};

/// Gives Ferry a hook under -E, where Clang runs a plugin's pragma handlers but
/// none of its actions.
///
/// Assumption: Clang's CUDA prelude uses this pragma, and a plugin's handler
/// replaces the built-in one of the same name.
struct PushMacroHandler : PragmaHandler {
  PushMacroHandler() : PragmaHandler("push_macro") {}
  void HandlePragma(Preprocessor &PP, PragmaIntroducer, Token &Name) override {
    const LangOptions &Language = PP.getLangOpts();
    if (Language.CUDA && !std::exchange(Started, true)) {
      defineFerryMacro(PP);
      if (PP.isPreprocessedOutput() && !Language.CUDAIsDevice && !Language.HIP)
        markPreprocessedOutput(PP, Name.getLocation());
    }
    PP.HandlePragmaPushMacro(Name);
  }
  bool Started = false;
};

FrontendPluginRegistry::Add<BeforeCodeGen>
    Before("ferry", "host data and ordinary functions in CUDA kernels");
FrontendPluginRegistry::Add<AfterCodeGen> After("ferry_follower", "");
// A Clang with assertions does not let a handler be replaced.
#if !LLVM_ENABLE_ABI_BREAKING_CHECKS
PragmaHandlerRegistry::Add<PushMacroHandler> PushMacro("push_macro", "");
#endif

} // namespace
