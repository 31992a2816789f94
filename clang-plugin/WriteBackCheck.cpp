//===- WriteBackCheck.cpp - Late checks of [[ferry::writeback]] -----------===//

#include "clang-plugin/WriteBackCheck.h"

#include "clang-plugin/annotate/LibstdcxxLayouts.h"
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
