//===- Printers.cpp - Calls of the functions that print values ------------===//

#include "tools/session/Printers.h"

#include "clang/Sema/Lookup.h"

using namespace clang;
using namespace ferry;

ExprResult repl::callHelper(Sema &S, StringRef Name, MultiExprArg Arguments,
                            SourceLocation At) {
  LookupResult Found(S, &S.Context.Idents.get(Name), At,
                     Sema::LookupOrdinaryName);
  S.LookupQualifiedName(Found, S.Context.getTranslationUnitDecl());
  ExprResult Callee = S.BuildDeclarationNameExpr({}, Found, /*NeedsADL=*/false);
  return Callee.isInvalid()
             ? Callee
             : S.BuildCallExpr(nullptr, Callee.get(), At, Arguments, At);
}

Expr *repl::makeText(Sema &S, StringRef Text, SourceLocation At) {
  return StringLiteral::Create(
      S.Context, Text, StringLiteralKind::Ordinary, /*Pascal=*/false,
      S.Context.getStringLiteralArrayType(S.Context.CharTy, Text.size()), At);
}

/// Private members are an implementation, and a union does not say which of its
/// members is in use.
static bool isPlain(const CXXRecordDecl &Class) {
  return !Class.isUnion() && !Class.isLambda() &&
         llvm::all_of(Class.bases(),
                      [](const CXXBaseSpecifier &Base) {
                        return Base.getAccessSpecifier() == AS_public &&
                               !Base.isVirtual();
                      }) &&
         llvm::all_of(Class.fields(), [](const FieldDecl *Field) {
           return Field->getAccess() == AS_public;
         });
}

void repl::definePrinter(Sema &S, FunctionDecl &F) {
  if (!F.isTemplateInstantiation() || !F.getIdentifier() ||
      F.getName() != "ferry_print_parts" || F.getNumParams() != 2 ||
      !F.doesThisDeclarationHaveABody())
    return;
  SourceLocation At = F.getLocation();
  Sema::SynthesizedFunctionScope Scope(S, &F);
  auto Parameter = [&](unsigned Index) {
    ParmVarDecl *P = F.getParamDecl(Index);
    return S.BuildDeclRefExpr(P, P->getType().getNonReferenceType(), VK_LValue,
                              At);
  };
  SmallVector<Stmt *> Body;
  auto Add = [&](StringRef Helper, ArrayRef<Expr *> More) {
    SmallVector<Expr *> Arguments = {Parameter(0)};
    llvm::append_range(Arguments, More);
    if (llvm::is_contained(Arguments, nullptr))
      return;
    if (StmtResult Call = S.ActOnExprStmt(callHelper(S, Helper, Arguments, At));
        Call.isUsable())
      Body.push_back(Call.get());
  };

  QualType Type = F.getParamDecl(1)->getType().getNonReferenceType();
  if (const EnumDecl *Enumeration = Type->getAsEnumDecl()) {
    std::string Prefix =
        Enumeration->isScoped() ? Enumeration->getName().str() + "::" : "";
    for (EnumConstantDecl *Each : Enumeration->enumerators())
      Add("ferry_print_enumerator",
          {Parameter(1),
           S.BuildDeclRefExpr(Each, Each->getType(), VK_PRValue, At),
           makeText(S, Prefix + Each->getName().str(), At)});
  } else if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
             Class && isPlain(*Class)) {
    Add("ferry_print_members", {});
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (CXXCastPath Path = {const_cast<CXXBaseSpecifier *>(&Base)};
          !Base.getType()->getAsCXXRecordDecl()->isEmpty())
        Add("ferry_print_member",
            ImplicitCastExpr::Create(S.Context, Base.getType().withConst(),
                                     CK_DerivedToBase, Parameter(1), &Path,
                                     VK_LValue, {}));
    for (FieldDecl *Field : Class->fields())
      if (!Field->isUnnamedBitField() && !Field->isZeroSize(S.Context) &&
          !Field->getType()->isIncompleteArrayType() &&
          !S.Context.getTypeSizeInChars(Field->getType()).isZero())
        Add("ferry_print_member",
            S.BuildFieldReferenceExpr(Parameter(1), /*IsArrow=*/false, At, {},
                                      Field,
                                      DeclAccessPair::make(Field, AS_public),
                                      {Field->getDeclName(), At})
                .get());
  }
  F.setBody(CompoundStmt::Create(S.Context, Body, {}, At, At));
}
