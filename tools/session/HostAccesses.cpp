//===- HostAccesses.cpp - The host's use of device variables --------------===//

#include "tools/session/HostAccesses.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "tools/session/DeviceVariables.h"
#include "tools/session/run/Shadows.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;
using namespace ferry::repl;

/// The object that \p S itself reads or writes, or null.
static const Expr *accessedBy(const Stmt &S) {
  if (const auto *Cast = dyn_cast<CastExpr>(&S))
    return Cast->getCastKind() == CK_LValueToRValue ? Cast->getSubExpr()
                                                    : nullptr;
  if (const auto *Binary = dyn_cast<BinaryOperator>(&S))
    return Binary->isAssignmentOp() ? Binary->getLHS() : nullptr;
  if (const auto *Unary = dyn_cast<UnaryOperator>(&S))
    return Unary->isIncrementDecrementOp() ? Unary->getSubExpr() : nullptr;
  return nullptr;
}

/// The name of the variable that \p Object is a part of, or null.
static const DeclRefExpr *variableAround(const Expr *Object) {
  while (Object) {
    Object = Object->IgnoreParens();
    if (const auto *Member = dyn_cast<MemberExpr>(Object);
        Member && !Member->isArrow() && isa<FieldDecl>(Member->getMemberDecl()))
      Object = Member->getBase();
    else if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Object))
      Object = Element->getBase();
    else if (const auto *Cast = dyn_cast<ImplicitCastExpr>(Object);
             Cast && Cast->getCastKind() != CK_LValueToRValue)
      Object = Cast->getSubExpr();
    else
      return dyn_cast<DeclRefExpr>(Object);
  }
  return nullptr;
}

static void check(const Stmt *Root, DiagnosticsEngine &Diags) {
  for (SmallVector<const Stmt *> Work = {Root}; !Work.empty();) {
    const Stmt *S = Work.pop_back_val();
    // A lambda may run on the device, and the operand of sizeof never runs.
    if (!S || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(S))
      continue;
    const DeclRefExpr *Name = variableAround(accessedBy(*S));
    if (const auto *Variable =
            Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
        Variable && !Name->isNonOdrUse() && isDeviceVariable(*Variable) &&
        !isManaged(Variable) && !isImmutable(*Variable))
      error(Diags, Name->getLocation(),
            explainHostAccess(Variable->getQualifiedNameAsString()));
    size_t Start = Work.size();
    llvm::append_range(Work, S->children());
    std::reverse(Work.begin() + Start, Work.end());
  }
}

bool repl::checkHostAccesses(Frontend &Host) {
  DiagnosticsEngine &Diags = Host.sema().Diags;
  for (const Decl *D : Host.fresh())
    if (isa<FunctionDecl>(D) && Host.isWrapper(D))
      check(D->getBody(), Diags);
  for (const NamedDecl *D : Host.history().added())
    if (const auto *Variable = dyn_cast<VarDecl>(D);
        Variable && !isDeviceVariable(*Variable))
      check(Variable->getInit(), Diags);
  return !Diags.hasErrorOccurred();
}
