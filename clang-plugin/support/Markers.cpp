//===- Markers.cpp - Ferry's attributes, as stored in the AST -------------===//

#include "clang-plugin/support/Markers.h"

#include "clang/AST/Attr.h"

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

bool ferry::isWriteBack(const Decl &D) {
  return findMarker(D, marker::WriteBack).has_value();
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
