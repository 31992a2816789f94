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
#include "clang/Parse/RAIIObjectsForParser.h"
#include "clang/Sema/Lookup.h"

using namespace clang;
using namespace ferry;

bool repl::isAtStatement(Parser &P) {
  const Token &First = P.getCurToken();
  if (First.isOneOf(tok::eof, tok::semi, tok::r_brace, tok::kw_template,
                    tok::kw_export, tok::kw___extension__, tok::kw_asm) ||
      tok::isPragmaAnnotation(First.getKind()) ||
      (First.is(tok::l_square) && P.NextToken().is(tok::l_square)))
    return false;
  return !P.isDeclarationStatement(/*DisambiguatingWithExpression=*/true);
}

static ExprResult show(Sema &S, Expr *Value) {
  if (Value->getType()->isVoidType())
    return Value;
  SourceLocation At = Value->getBeginLoc();
  LookupResult Printer(S, &S.Context.Idents.get("ferry_show_value"), At,
                       Sema::LookupOrdinaryName);
  S.LookupQualifiedName(Printer, S.Context.getTranslationUnitDecl());
  ExprResult Callee =
      S.BuildDeclarationNameExpr({}, Printer, /*NeedsADL=*/false);
  return Callee.isInvalid() ? Callee
                            : S.BuildCallExpr(S.getCurScope(), Callee.get(), At,
                                              Value, Value->getEndLoc());
}

static StmtResult parseStatement(Parser &P) {
  if (P.getCurToken().isOneOf(tok::l_brace, tok::kw_if, tok::kw_for,
                              tok::kw_while, tok::kw_do, tok::kw_switch,
                              tok::kw_try, tok::kw_return, tok::kw_break,
                              tok::kw_continue, tok::kw_goto))
    return P.ParseStatement();
  Sema &S = P.getActions();
  ExprResult Value = P.ParseExpression();
  if (Value.isUsable() && P.getCurToken().is(tok::eof))
    Value = show(S, Value.get());
  else if (Value.isUsable() && P.getCurToken().isNot(tok::semi))
    P.Diag(P.getCurToken(), diag::err_expected_semi_after_expr);
  P.SkipUntil(tok::semi);
  return S.ActOnExprStmt(Value);
}

repl::WrappedStatement repl::wrapStatement(Parser &P, StringRef Name) {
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
  StmtResult Parsed = parseStatement(P);
  SmallVector<Stmt *, 1> Body;
  if (Parsed.isUsable())
    Body.push_back(Parsed.get());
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
