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

static void followCell(const DeclHistory &Names, DeviceCallGraph &Graph) {
  for (NamedDecl *D : Names.added())
    if (!D->isTemplated() && definitionOf(*D) == D)
      Graph.add(*D);
  Graph.run();
}

/// The variable that the statement in \p Wrapper gives a value, or null.
static const VarDecl *assignedBy(const Decl &Wrapper) {
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Wrapper.getBody());
  const auto *Assignment =
      Body ? dyn_cast_or_null<BinaryOperator>(Body->body_front()) : nullptr;
  const auto *Target = Assignment && Assignment->getOpcode() == BO_Assign
                           ? dyn_cast<DeclRefExpr>(Assignment->getLHS())
                           : nullptr;
  return Target ? dyn_cast<VarDecl>(Target->getDecl()->getCanonicalDecl())
                : nullptr;
}

std::string repl::warnOfUnset(Frontend &Host,
                              llvm::DenseSet<const VarDecl *> &Unset) {
  if (Unset.empty())
    return "";
  for (const NamedDecl *D : Host.history().added())
    if (Host.isWrapper(D))
      Unset.erase(assignedBy(*D));
  DeviceCallGraph Graph;
  followCell(Host.history(), Graph);
  // A variable may have got its value from one that had none.
  for (size_t Next = 0; Next < Graph.Variables.size(); ++Next) {
    forEachEvaluatedStmt(
        const_cast<Expr *>(Graph.Variables[Next]->getAnyInitializer()),
        [&](Stmt *&S) {
          if (auto *Name = dyn_cast<DeclRefExpr>(S))
            if (Decl *Definition = definitionOf(*Name->getDecl()))
              Graph.add(*Definition);
          return true;
        });
    Graph.run();
  }
  std::string Warnings;
  for (const VarDecl *Variable : Graph.Variables)
    if (Unset.contains(Variable->getCanonicalDecl()))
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
  followCell(Names, Graph);
  std::string Warnings;
  for (const FunctionDecl *F : Old)
    Warnings += "warning: this cell still reaches the old " + quoted(*F) +
                "; if that is through a template's instance, define the types "
                "of its arguments again\n";
  return Warnings;
}
