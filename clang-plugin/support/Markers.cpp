//===- Markers.cpp - Ferry's attributes, as stored in the AST -------------===//

#include "clang-plugin/support/Markers.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Decl.h"

using namespace clang;
using namespace ferry;

void ferry::addMarker(Decl &D, StringRef Text, SourceRange Range) {
  D.addAttr(SwiftAttrAttr::CreateImplicit(D.getASTContext(), Text, Range));
}

bool ferry::hasOwnMarker(const Decl &D, StringRef Text) {
  return llvm::any_of(D.specific_attrs<SwiftAttrAttr>(),
                      [&](const SwiftAttrAttr *Marker) {
                        return Marker->getAttribute() == Text;
                      });
}

std::optional<StringRef> ferry::findMarker(const Decl &D, StringRef Prefix) {
  for (const Decl *Each : D.redecls())
    for (const auto *Marker : Each->specific_attrs<SwiftAttrAttr>())
      if (StringRef Text = Marker->getAttribute(); Text.consume_front(Prefix))
        return Text;
  return std::nullopt;
}

/// Calls \p Test for each declaration of \p F and of its template. An
/// instantiation has the attributes of only one of the template's.
static bool
anyDeclaration(const FunctionDecl &F,
               llvm::function_ref<bool(const FunctionDecl *)> Test) {
  const FunctionDecl *Pattern = F.getTemplateInstantiationPattern();
  return llvm::any_of(F.redecls(), Test) ||
         (Pattern && llvm::any_of(Pattern->redecls(), Test));
}

/// Whether any declaration of \p D has the marker \p Text.
static bool isMarked(const Decl &D, StringRef Text) {
  if (findMarker(D, Text))
    return true;
  if (const auto *F = dyn_cast<FunctionDecl>(&D))
    return anyDeclaration(*F, [&](const FunctionDecl *Each) {
      return hasOwnMarker(*Each, Text);
    });
  // The parameters of two declarations are not redeclarations of each other.
  const auto *Parameter = dyn_cast<ParmVarDecl>(&D);
  const auto *Owner = dyn_cast<FunctionDecl>(D.getDeclContext());
  return Parameter && Owner &&
         anyDeclaration(*Owner, [&](const FunctionDecl *Each) {
           // After a pack, a template's parameters are in other positions.
           unsigned Index = Parameter->getFunctionScopeIndex();
           return Index < Each->getNumParams() &&
                  llvm::none_of(Each->parameters().take_front(Index),
                                std::mem_fn(&ParmVarDecl::isParameterPack)) &&
                  hasOwnMarker(*Each->getParamDecl(Index), Text);
         });
}

bool ferry::isWriteBack(const Decl &D) {
  return isMarked(D, marker::WriteBack);
}

bool ferry::isSpecialized(const Decl &D) {
  return isMarked(D, marker::Specialize);
}

bool ferry::isManual(const Decl &D) {
  return findMarker(D, marker::Manual).has_value();
}

std::optional<InlineNote> ferry::inliningOf(const FunctionDecl &F) {
  InlineNote Note;
  Note.Force = findMarker(F, marker::ForceInline).has_value();
  if (std::optional<StringRef> Policy = findMarker(F, marker::InlinePolicy))
    Note.Early = *Policy == "never"                     ? InlineNote::Never
                 : Policy->getAsInteger(10, Note.Limit) ? InlineNote::Always
                                                        : InlineNote::UpToLimit;
  if (!Note.Force && Note.Early == InlineNote::Unset)
    return std::nullopt;
  return Note;
}
