//===- CUDATargets.cpp - Where Clang compiles a function ------------------===//

#include "clang-plugin/support/CUDATargets.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"

using namespace clang;

bool ferry::isDeviceCode(const FunctionDecl &F) {
  return F.hasAttr<CUDADeviceAttr>() || F.hasAttr<CUDAGlobalAttr>();
}

bool ferry::isDeviceOnly(const FunctionDecl &F) {
  return isDeviceCode(F) && !F.hasAttr<CUDAHostAttr>();
}

bool ferry::isAlwaysEmitted(const FunctionDecl &F) {
  if (F.isDependentContext() || F.isInvalidDecl())
    return false;
  TemplateSpecializationKind Kind = F.getTemplateSpecializationKind();
  return Kind == TSK_ExplicitInstantiationDefinition || F.hasAttr<UsedAttr>() ||
         (!isTemplateInstantiation(Kind) && !F.isInlined() &&
          (F.getStorageClass() != SC_Static || F.isCXXClassMember()));
}

bool ferry::isImmutable(const VarDecl &Variable) {
  return isImmutable(Variable.getASTContext(), Variable.getType());
}

bool ferry::isImmutable(const ASTContext &Context, QualType Type) {
  QualType T = Context.getBaseElementType(Type);
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  return T.isConstQualified() && !T.isVolatileQualified() &&
         !(Class && (!Class->hasDefinition() || Class->hasMutableFields()));
}

bool ferry::isDeviceVariable(const VarDecl &Variable) {
  return llvm::any_of(Variable.redecls(), [](const VarDecl *Each) {
    return llvm::any_of(Each->attrs(), [](const Attr *A) {
      return isa<CUDASharedAttr>(A) ||
             (isa<CUDADeviceAttr, CUDAConstantAttr>(A) && !A->isImplicit());
    });
  });
}

SmallVector<Decl *> ferry::findComplexHelpers(ASTContext &Context) {
  SmallVector<Decl *> Found;
  for (StringRef Name : {"__mulsc3", "__muldc3", "__divsc3", "__divdc3"})
    llvm::append_range(Found, Context.getTranslationUnitDecl()->lookup(
                                  &Context.Idents.get(Name)));
  return Found;
}
