//===- ReachedCode.cpp - Warnings about what a new cell reaches -----------===//

#include "tools/session/ReachedCode.h"

#include "clang-plugin/inference/DeviceCallGraph.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/EvaluatedStmts.h"
#include "tools/session/Generator.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

/// Adds to \p Graph what \p Code names.
static void followNames(Stmt *Code, DeviceCallGraph &Graph) {
  forEachEvaluatedStmt(Code, [&](Stmt *&S) {
    if (auto *Name = dyn_cast<DeclRefExpr>(S))
      if (Decl *Definition = definitionOf(*Name->getDecl()))
        Graph.add(*Definition);
    return true;
  });
  Graph.run();
}

/// If the statement in \p Wrapper is `variable = value`, those two.
static std::pair<const VarDecl *, Expr *> findAssignment(const Decl &Wrapper) {
  auto *Body = dyn_cast_or_null<CompoundStmt>(Wrapper.getBody());
  auto *Whole = Body ? dyn_cast_or_null<Expr>(Body->body_front()) : nullptr;
  if (!Whole)
    return {};
  Expr *Left = nullptr, *Right = nullptr;
  if (auto *Plain = dyn_cast<BinaryOperator>(Whole->IgnoreImplicit());
      Plain && Plain->getOpcode() == BO_Assign)
    std::tie(Left, Right) = std::pair(Plain->getLHS(), Plain->getRHS());
  else if (auto *Call = dyn_cast<CXXOperatorCallExpr>(Whole->IgnoreImplicit());
           Call && Call->getOperator() == OO_Equal)
    std::tie(Left, Right) = std::pair(Call->getArg(0), Call->getArg(1));
  auto *Target = dyn_cast_or_null<DeclRefExpr>(Left);
  return {Target ? dyn_cast<VarDecl>(Target->getDecl()->getCanonicalDecl())
                 : nullptr,
          Right};
}

std::string repl::warnOfUnset(Frontend &Host,
                              llvm::DenseSet<const VarDecl *> &Unset) {
  llvm::SetVector<const VarDecl *> Used;
  for (NamedDecl *D : Host.history().added()) {
    if (Unset.empty() || D->isTemplated() || definitionOf(*D) != D)
      continue;
    DeviceCallGraph Graph;
    auto [Assigned, Value] = Host.isWrapper(D)
                                 ? findAssignment(*D)
                                 : std::pair<const VarDecl *, Expr *>();
    if (Assigned)
      followNames(Value, Graph);
    else
      Graph.add(*D);
    Graph.run();
    bool ReadsAssigned = false;
    // A variable may have got its value from one that had none.
    for (size_t Next = 0; Next < Graph.Variables.size(); ++Next) {
      const VarDecl *Variable = Graph.Variables[Next]->getCanonicalDecl();
      ReadsAssigned |= Variable == Assigned;
      if (Unset.contains(Variable))
        Used.insert(Variable);
      followNames(const_cast<Expr *>(Variable->getAnyInitializer()), Graph);
    }
    if (!ReadsAssigned)
      Unset.erase(Assigned);
  }
  std::string Warnings;
  for (const VarDecl *Variable : Used)
    Warnings += "warning: this cell depends on " + quoted(*Variable) +
                ", whose initializer has not finished; define it again\n";
  return Warnings;
}

std::string repl::warnOfOldInstances(Frontend &Host) {
  const DeclHistory &Names = Host.history();
  if (!Names.hasHidden())
    return "";
  const SourceManager &Sources = Host.sema().SourceMgr;
  auto FileOf = [&](const Decl &D) {
    return Sources.getFileID(Sources.getExpansionLoc(D.getLocation()));
  };
  llvm::SetVector<const FunctionDecl *> Old;
  // The earlier cells' own code got its note when the function was replaced.
  DeviceCallGraph Graph([&](FunctionUse &Found) {
    const FunctionDecl *F = Found.Function;
    if (Names.isHidden(F->getPrimaryTemplate()
                           ? cast<Decl>(F->getPrimaryTemplate())
                           : F) &&
        !F->isInvalidDecl())
      Old.insert(F);
    return FileOf(*F) == Names.file() || !isInCell(Sources, F->getLocation());
  });
  for (NamedDecl *D : Names.added())
    if (!D->isTemplated() && definitionOf(*D) == D)
      Graph.add(*D);
  Graph.run();
  std::string Warnings;
  for (const FunctionDecl *F : Old)
    Warnings += "warning: this cell still reaches the old " + quoted(*F) +
                "; if that is through a template's instance, define the types "
                "of its arguments again\n";
  return Warnings;
}
