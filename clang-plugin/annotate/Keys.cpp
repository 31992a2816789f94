//===- Keys.cpp - Names that both compilations agree on -------------------===//

#include "clang-plugin/annotate/Keys.h"

#include "clang/AST/Mangle.h"

using namespace clang;

/// A fresh mangler each time, because one numbers the unnamed types in the
/// order in which it meets them.
static std::string
mangle(ASTContext &Context,
       llvm::function_ref<void(MangleContext &, raw_ostream &)> Write) {
  std::unique_ptr<MangleContext> Mangler(
      ItaniumMangleContext::create(Context, Context.getDiagnostics()));
  std::string Name;
  llvm::raw_string_ostream Out(Name);
  Write(*Mangler, Out);
  return Name;
}

std::string ferry::keyOf(const VarDecl &Variable) {
  return mangle(Variable.getASTContext(), [&](auto &Mangler, auto &Out) {
    if (Mangler.shouldMangleCXXName(&Variable))
      Mangler.mangleCXXName(&Variable, Out);
    else
      Out << Variable.getName();
  });
}

std::string ferry::keyOf(ASTContext &Context, QualType T) {
  return mangle(Context, [&](auto &Mangler, auto &Out) {
    Mangler.mangleCanonicalTypeName(T, Out);
  });
}

std::string ferry::keyOf(const MaterializeTemporaryExpr &Temporary) {
  const auto *Variable = cast<VarDecl>(Temporary.getExtendingDecl());
  return mangle(Variable->getASTContext(), [&](auto &Mangler, auto &Out) {
    Mangler.mangleReferenceTemporary(Variable, Temporary.getManglingNumber(),
                                     Out);
  });
}
