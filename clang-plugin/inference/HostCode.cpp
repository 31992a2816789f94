//===- HostCode.cpp - Host functions and classes for the device -----------===//

#include "clang-plugin/inference/HostCode.h"

#include "clang-plugin/support/ASTBuilder.h"
#include "clang/AST/ASTContext.h"

using namespace clang;
using namespace ferry;

void HostCode::addClass(const CXXRecordDecl &Class) {
  FunctionDecl *&Marker = Classes[&Class];
  if (Marker)
    return;
  ASTContext &Context = Class.getASTContext();
  QualType Pointer =
      Context.getPointerType(Context.getCanonicalTagType(&Class));
  Marker = FunctionDecl::Create(
      Context, Context.getTranslationUnitDecl(), {}, {},
      &Context.Idents.get(ClassMarkerName),
      Context.getFunctionType(Context.VoidTy, {Pointer}, {}), nullptr, SC_None);
  completeSynthesizedFunction(*Marker, /*Symbol=*/"");
}

void HostCode::appendNeeded(SmallVectorImpl<ValueDecl *> &Needed) const {
  llvm::append_range(Needed, llvm::make_second_range(Functions));
  llvm::append_range(Needed, llvm::make_second_range(Classes));
  llvm::append_range(Needed, Overriders);
}
