//===- Diagnostics.cpp - Diagnostics, and the names in them ---------------===//

#include "clang-plugin/support/Diagnostics.h"

#include "clang/AST/ASTContext.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

void ferry::diagnose(DiagnosticsEngine &Engine, DiagnosticsEngine::Level Level,
                     SourceLocation At, const Twine &Message) {
  // Unlike a custom warning, this one heeds -w, -Wno-... and system headers.
  Engine.Report(At, Level == DiagnosticsEngine::Warning
                        ? unsigned(diag::warn_fe_backend_plugin)
                        : Engine.getCustomDiagID(Level, "%0"))
      << ("ferry: " + Message).str();
}

void ferry::note(const Decl &About, const Twine &Message) {
  DiagnosticsEngine &Engine = About.getASTContext().getDiagnostics();
  Engine.Report(About.getLocation(),
                Engine.getCustomDiagID(DiagnosticsEngine::Note, "%0"))
      << Message.str();
}

std::string ferry::nameOf(const NamedDecl &D) {
  PrintingPolicy Policy = D.getASTContext().getPrintingPolicy();
  Policy.SuppressUnwrittenScope = true;
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  D.getNameForDiagnostic(Out, Policy, /*Qualified=*/true);
  return Name;
}

std::string ferry::quoted(const NamedDecl &D) { return "'" + nameOf(D) + "'"; }

ferry::format::FileLocation ferry::locationOf(const Decl &D) {
  PresumedLoc Place =
      D.getASTContext().getSourceManager().getPresumedLoc(D.getLocation());
  if (Place.isInvalid())
    return {};
  return {Place.getFilename(), Place.getLine(), Place.getColumn()};
}
