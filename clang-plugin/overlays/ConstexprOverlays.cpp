//===- ConstexprOverlays.cpp - Overlays where a constant is required ------===//

#include "clang-plugin/overlays/ConstexprOverlays.h"

#include "clang/Lex/Token.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

void ConstexprOverlays::add(const OverlayUse &Use) {
  if (Use.Mode == OverlayNote::Executable && !Use.Original->isConstexpr() &&
      Use.Overlay->isConstexpr() && !isInstanceMethod(*Use.Overlay))
    Entries.push_back({Use});
}

void ConstexprOverlays::setActive(Entry &E, bool On) {
  FunctionDecl &Original = *E.Use.Original;
  if (E.Active == On ||
      (On && llvm::any_of(Original.redecls(),
                          [](FunctionDecl *F) { return F->willHaveBody(); })))
    return;
  E.Active = On;
  if (On) {
    FunctionDecl *Holder =
        Original.getDefinition() ? Original.getDefinition() : &Original;
    E.Own = Holder->getBody();
    if (std::exchange(E.Holder, Holder) != Holder)
      E.Forwarding = buildForwardingBody(S, *Holder, *E.Use.Overlay);
  }
  SourceLocation End = E.Holder->getEndLoc();
  E.Holder->setBody(On ? E.Forwarding : E.Own);
  E.Holder->setRangeEnd(End);
  for (FunctionDecl *Each : Original.redecls())
    Each->setConstexprKind(On ? ConstexprSpecKind::Constexpr
                              : ConstexprSpecKind::Unspecified);
}

void ConstexprOverlays::suspend() {
  for (Entry &E : Entries)
    setActive(E, false);
}

void ConstexprOverlays::resume() {
  for (Entry &E : Entries)
    setActive(E, !E.Declaring);
}

void ConstexprOverlays::watch(const Token &Next) {
  // Assumption: Sema and ParseAST() each open one evaluation context for the
  // whole file, and a function body or a constant expression opens another.
  bool InExpression = S.ExprEvalContexts.size() > 2;
  for (Entry &E : Entries) {
    if (InExpression)
      E.Declaring = false;
    else if (Next.is(tok::identifier) &&
             Next.getIdentifierInfo() == E.Use.Original->getIdentifier())
      E.Declaring = true;
  }
  resume();
}
