//===- WriteBackCheck.cpp - Late checks of [[ferry::writeback]] -----------===//

#include "clang-plugin/WriteBackCheck.h"

#include "clang-plugin/annotate/LibstdcxxLayouts.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Markers.h"
#include "clang/AST/Attr.h"

using namespace clang;
using namespace ferry;

const char *ferry::findWriteBackProblem(const Decl &D, TypeDescriber &Types) {
  if (isa<FunctionDecl>(D))
    return D.hasAttr<CUDAGlobalAttr>() ? nullptr : WriteBackPlaces;
  QualType Declared = cast<ParmVarDecl>(D).getType();
  QualType Class =
      Declared.getNonReferenceType().getCanonicalType().getUnqualifiedType();
  QualType Element = standardViewElement(Class);
  if (Element.isNull())
    Element = Types.customElement(Class);
  if (Element.isNull() && !Declared->isReferenceType())
    return WriteBackPlaces;
  return Element.isNull() || D.getASTContext()
                                 .getBaseElementType(Element)
                                 .isConstQualified()
             ? "cannot go on something const"
             : nullptr;
}

void ferry::markReferent(const VarDecl &Reference) {
  const VarDecl *Defined = nullptr;
  const Expr *Init = Reference.getAnyInitializer(Defined);
  const APValue *Value =
      Init && !Init->isValueDependent() ? Defined->evaluateValue() : nullptr;
  if (!Value || !Value->isLValue())
    return;
  auto *Referent = const_cast<VarDecl *>(dyn_cast_or_null<VarDecl>(
      Value->getLValueBase().dyn_cast<const ValueDecl *>()));
  if (Referent && !isWriteBack(*Referent) && !isManual(*Referent) &&
      !isDeviceVariable(*Referent))
    addMarker(*Referent, marker::WriteBack);
}
