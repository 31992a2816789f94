//===- ToolkitCheck.cpp - Which CUDA Toolkit a file is built with ---------===//

#include "clang-plugin/driver/ToolkitCheck.h"

#include "clang-plugin/codegen/PassHooks.h"
#include "clang-plugin/support/Diagnostics.h"
#include "llvm-passes/nvvm/toolkit/Toolkit.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;
using namespace ferry;

static const MacroInfo *versionMacro(Preprocessor &PP) {
  return PP.getMacroInfo(PP.getIdentifierInfo("CUDART_VERSION"));
}

int64_t ferry::cudartVersion(Preprocessor &PP) {
  const MacroInfo *Macro = versionMacro(PP);
  int64_t Version = 0;
  if (Macro && Macro->getNumTokens() == 1)
    llvm::to_integer(PP.getSpelling(Macro->getReplacementToken(0)), Version);
  return Version;
}

namespace {

class HeaderCheck : public ASTConsumer {
public:
  explicit HeaderCheck(CompilerInstance &CI) : CI(CI) {}

private:
  void HandleTranslationUnit(ASTContext &) override {
    Preprocessor &PP = CI.getPreprocessor();
    const MacroInfo *Macro = versionMacro(PP);
    if (!Macro)
      return;
    if (llvm::Error Failure = nvvm::checkMatchesRuntime(
            cudartVersion(PP),
            CI.getSourceManager().getFilename(Macro->getDefinitionLoc())))
      error(CI.getDiagnostics(), {}, toString(std::move(Failure)));
  }

  CompilerInstance &CI;
};

} // namespace

std::unique_ptr<ASTConsumer> ferry::checkToolkit(CompilerInstance &CI) {
  // Only the device side is told which toolkit the driver has chosen.
  if (std::string Libdevice = libdeviceOf(CI.getCodeGenOpts());
      !Libdevice.empty())
    if (llvm::Error Failure =
            nvvm::Toolkit::around(Libdevice).checkMatchesRuntime()) {
      error(CI.getDiagnostics(), {}, toString(std::move(Failure)));
      return nullptr;
    }
  return std::make_unique<HeaderCheck>(CI);
}
