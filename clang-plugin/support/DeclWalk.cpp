//===- DeclWalk.cpp - Find declarations anywhere in a file ----------------===//

#include "clang-plugin/support/DeclWalk.h"

#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

void ferry::forEachDecl(Decl &D, bool Load,
                        llvm::function_ref<void(Decl &)> Visit) {
  Visit(D);
  auto VisitSpecializations = [&](auto *Template) {
    if (Template && Template->isCanonicalDecl())
      for (auto *Specialization : Template->specializations())
        for (Decl *Each : Specialization->redecls())
          forEachDecl(*Each, Load, Visit);
  };
  if (auto *Friend = dyn_cast<FriendDecl>(&D)) {
    if (isa_and_nonnull<FunctionDecl>(Friend->getFriendDecl()))
      forEachDecl(*Friend->getFriendDecl(), Load, Visit);
  } else if (auto *Context = dyn_cast<DeclContext>(&D)) {
    if (!Context->isDependentContext())
      for (Decl *Inner : Load ? Context->decls() : Context->noload_decls())
        forEachDecl(*Inner, Load, Visit);
  } else {
    VisitSpecializations(dyn_cast<VarTemplateDecl>(&D));
    VisitSpecializations(dyn_cast<ClassTemplateDecl>(&D));
    VisitSpecializations(dyn_cast<FunctionTemplateDecl>(&D));
  }
}
