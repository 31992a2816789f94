//===- Statements.cpp - Statements outside any function -------------------===//
//
// Clang's own top-level statements are in no function, so they are neither host
// nor device code, and their lambdas have no name on which both sides agree.
// Here the parser is put inside a host function for the length of each
// statement.
//
// Assumption: Parser has the private members that this file calls.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Statements.h"

#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/Diagnostics.h"
#include "tools/session/Declarations.h"
#include "tools/session/Printers.h"
#include "clang/Parse/RAIIObjectsForParser.h"
#include "clang/Sema/Lookup.h"

using namespace clang;
using namespace ferry;

/// If the input ends in nothing but the name of a function, a template, a type
/// or a namespace, its declarations. None of those has a value to print.
static SmallVector<NamedDecl *> findLoneName(Parser &P) {
  const Token &Name = P.getCurToken();
  if (Name.isNot(tok::identifier) || P.NextToken().isNot(tok::eof))
    return {};
  Sema &S = P.getActions();
  LookupResult Found(S, Name.getIdentifierInfo(), Name.getLocation(),
                     Sema::LookupOrdinaryName);
  Found.suppressDiagnostics();
  S.LookupName(Found, P.getCurScope());
  if (llvm::any_of(Found, [](const NamedDecl *D) {
        return isa<ValueDecl>(D->getUnderlyingDecl()) &&
               !D->getUnderlyingDecl()->getAsFunction();
      }))
    return {};
  return llvm::to_vector_of<NamedDecl *>(Found);
}

bool repl::isAtStatement(Parser &P) {
  const Token &First = P.getCurToken();
  if (First.isOneOf(tok::eof, tok::semi, tok::r_brace, tok::kw_template,
                    tok::kw_export, tok::kw___extension__, tok::kw_asm) ||
      tok::isPragmaAnnotation(First.getKind()) ||
      (First.is(tok::l_square) && P.NextToken().is(tok::l_square)))
    return false;
  return !findLoneName(P).empty() ||
         !P.isDeclarationStatement(/*DisambiguatingWithExpression=*/true);
}

static ExprResult showDeclarations(Sema &S, ArrayRef<NamedDecl *> Found,
                                   SourceLocation At) {
  std::string Text = repl::spellDeclarations(Found);
  Expr *Arguments[] = {repl::makeText(S, Text, At),
                       S.ActOnIntegerConstant(At, int64_t(Text.size())).get()};
  return repl::callHelper(S, "ferry_show_text", Arguments, At);
}

static ExprResult show(Sema &S, Expr *Value) {
  SourceLocation At = Value->getBeginLoc();
  if (auto *Overloads = dyn_cast<OverloadExpr>(Value->IgnoreParens()))
    return showDeclarations(
        S, llvm::to_vector_of<NamedDecl *>(Overloads->decls()), At);
  if (auto *Named = dyn_cast_or_null<FunctionDecl>(
          Value->IgnoreParens()->getReferencedDeclOfCallee());
      Named && isa<DeclRefExpr, MemberExpr>(Value->IgnoreParens()))
    return showDeclarations(S, Named, At);
  if (const auto *Class = Value->getType()->getAsCXXRecordDecl();
      Class && Class->getName().starts_with("__cuda_builtin_")) {
    error(S.Diags, At, "this variable has a value only in a kernel");
    return ExprError();
  }
  return Value->getType()->isVoidType()
             ? Value
             : repl::callHelper(S, "ferry_show_value", Value, At);
}

static StmtResult parseStatement(Parser &P, bool Repeated) {
  Sema &S = P.getActions();
  if (SmallVector<NamedDecl *> Found = findLoneName(P);
      !Found.empty() && !Repeated)
    return S.ActOnExprStmt(showDeclarations(S, Found, P.ConsumeToken()));
  if (P.getCurToken().isOneOf(tok::l_brace, tok::kw_if, tok::kw_for,
                              tok::kw_while, tok::kw_do, tok::kw_switch,
                              tok::kw_try, tok::kw_return, tok::kw_break,
                              tok::kw_continue, tok::kw_goto) ||
      (Repeated && !repl::isAtStatement(P)))
    return P.ParseStatement();
  ExprResult Value = P.ParseExpression();
  if (Expr *Parsed = Value.isUsable() ? Value.get() : nullptr) {
    if (!P.getCurToken().isOneOf(tok::eof, tok::semi))
      P.Diag(P.getCurToken(), diag::err_expected_semi_after_expr);
    else if (Repeated && !Parsed->getType()->isVoidType())
      Value =
          repl::callHelper(S, "ferry_use_value", Parsed, Parsed->getBeginLoc());
    else if (P.getCurToken().is(tok::eof))
      Value = show(S, Parsed);
  }
  P.SkipUntil(tok::semi);
  return S.ActOnExprStmt(Value);
}

repl::WrappedStatement repl::wrapStatement(Parser &P, StringRef Name,
                                           bool Repeated) {
  Sema &S = P.getActions();
  ASTContext &Context = S.Context;
  TranslationUnitDecl *Unit = Context.getTranslationUnitDecl();
  SourceLocation At = P.getCurToken().getLocation();
  QualType Type = Context.getFunctionType(Context.VoidTy, {}, {});
  auto *F = FunctionDecl::Create(
      Context, Unit, At, At, &Context.Idents.get(Name), Type,
      Context.getTrivialTypeSourceInfo(Type, At), SC_None);
  Unit->addHiddenDecl(F);

  P.EnterScope(Scope::FnScope | Scope::DeclScope | Scope::CompoundStmtScope);
  S.ActOnStartOfFunctionDef(P.getCurScope(), F);
  S.ActOnStartOfCompoundStmt(/*IsStmtExpr=*/false);
  StmtResult Parsed;
  SmallVector<Stmt *, 1> Body;
  do
    if ((Parsed = parseStatement(P, Repeated)).isUsable())
      Body.push_back(Parsed.get());
  while (Repeated && !Parsed.isInvalid() && P.getCurToken().isNot(tok::eof));
  while (Repeated && P.getCurToken().isNot(tok::eof))
    P.ConsumeAnyToken();
  // The loop's variables are its results too.
  for (Stmt *Each : llvm::to_vector(Body))
    if (auto *Declarations = dyn_cast<DeclStmt>(Each))
      for (Decl *D : Declarations->decls())
        if (auto *Local = dyn_cast<VarDecl>(D);
            Local && !Local->isInvalidDecl()) {
          Expr *Name = S.BuildDeclRefExpr(
              Local, Local->getType().getNonReferenceType(), VK_LValue, At);
          if (StmtResult Use =
                  S.ActOnExprStmt(callHelper(S, "ferry_use_value", Name, At));
              Use.isUsable())
            Body.push_back(Use.get());
        }
  StmtResult Block = S.ActOnCompoundStmt(At, P.getEndOfPreviousToken(), Body,
                                         /*isStmtExpr=*/false);
  S.ActOnFinishOfCompoundStmt();
  P.ExitScope();
  S.ActOnFinishFunctionBody(F, Block.get());
  if (Parsed.isInvalid() && !S.Diags.hasErrorOccurred())
    error(S.Diags, At,
          "this uses something that an earlier error has left invalid");

  auto *Runner = VarDecl::Create(Context, Unit, At, At,
                                 &Context.Idents.get((Name + "_done").str()),
                                 Context.BoolTy, nullptr, SC_Static);
  F->setIsUsed();
  Runner->setInit(BinaryOperator::Create(
      Context,
      CallExpr::Create(Context, calleeFor(*F, At), {}, Context.VoidTy,
                       VK_PRValue, At, {}),
      CXXBoolLiteralExpr::Create(Context, true, Context.BoolTy, At), BO_Comma,
      Context.BoolTy, VK_PRValue, OK_Ordinary, At, {}));
  return {F, Runner};
}
