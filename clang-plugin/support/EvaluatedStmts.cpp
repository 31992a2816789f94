//===- EvaluatedStmts.cpp - Walk what a function executes -----------------===//

#include "clang-plugin/support/EvaluatedStmts.h"

#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

#include <deque>

using namespace clang;

static bool isNeverExecuted(const Stmt &S) {
  if (const auto *Constant = dyn_cast<ConstantExpr>(&S))
    return Constant->getType()->isIntegralOrEnumerationType();
  return isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXThrowExpr,
             CXXCatchStmt>(S);
}

/// The parts of \p S that children() leaves out.
static SmallVector<Stmt *, 2> hiddenChildren(Stmt &S) {
  if (auto *Argument = dyn_cast<CXXDefaultArgExpr>(&S))
    return {Argument->getExpr()};
  if (auto *Initializer = dyn_cast<CXXDefaultInitExpr>(&S))
    return {Initializer->getExpr()};
  if (auto *List = dyn_cast<InitListExpr>(&S))
    return {List->getArrayFiller()};
  if (auto *List = dyn_cast<CXXParenListInitExpr>(&S))
    return {List->getArrayFiller()};
  if (auto *Loop = dyn_cast<ArrayInitLoopExpr>(&S))
    return {Loop->getCommonExpr()->getSourceExpr()};
  SmallVector<Stmt *, 2> Found;
  if (auto *Declarations = dyn_cast<DeclStmt>(&S))
    for (Decl *D : Declarations->decls())
      if (auto *Bindings = dyn_cast<DecompositionDecl>(D))
        for (BindingDecl *Binding : Bindings->flat_bindings())
          if (VarDecl *Holder = Binding->getHoldingVar())
            Found.push_back(Holder->getInit());
  return Found;
}

void ferry::forEachEvaluatedStmt(Stmt *Root, CodeVisitor Visit) {
  // Holds the statements for which the AST has no pointer that can be replaced.
  std::deque<Stmt *> Detached = {Root};
  SmallVector<Stmt **, 32> Pending = {&Detached.back()};
  while (!Pending.empty()) {
    Stmt *&Node = *Pending.pop_back_val();
    if (!Node || isNeverExecuted(*Node) || !Visit(Node))
      continue;
    if (const auto *Typeid = dyn_cast<CXXTypeidExpr>(Node);
        Typeid && !Typeid->isPotentiallyEvaluated())
      continue;
    size_t First = Pending.size();
    const auto *Lambda = dyn_cast<LambdaExpr>(Node);
    for (Stmt *&Child : Node->children())
      if (!Lambda || Child != Lambda->getBody())
        Pending.push_back(&Child);
    for (Stmt *Hidden : hiddenChildren(*Node))
      Pending.push_back(&Detached.emplace_back(Hidden));
    std::reverse(Pending.begin() + First, Pending.end());
  }
}

void ferry::forEachEvaluatedStmt(FunctionDecl &Definition, CodeVisitor Visit) {
  if (auto *Constructor = dyn_cast<CXXConstructorDecl>(&Definition)) {
    for (CXXCtorInitializer *&Initializer : Constructor->inits()) {
      // An initializer cannot be changed, but it can be made anew.
      Expr *Value = Initializer->getInit();
      auto *Holder = new (Definition.getASTContext()) ParenExpr({}, {}, Value);
      forEachEvaluatedStmt(Holder, Visit);
      if (Holder->getSubExpr() != Value && Initializer->isMemberInitializer())
        Initializer = new (Definition.getASTContext()) CXXCtorInitializer(
            Definition.getASTContext(), Initializer->getMember(),
            Initializer->getMemberLocation(), Initializer->getLParenLoc(),
            Holder->getSubExpr(), Initializer->getRParenLoc());
    }
  }
  forEachEvaluatedStmt(Definition.getBody(), Visit);
}
