//===- ASTBuilder.cpp - Functions that are in no source -------------------===//

#include "clang-plugin/support/ASTBuilder.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"

using namespace clang;

void ferry::completeSynthesizedFunction(FunctionDecl &F, StringRef Symbol) {
  ASTContext &Context = F.getASTContext();
  SmallVector<ParmVarDecl *> Parameters;
  for (QualType T : F.getType()->castAs<FunctionProtoType>()->param_types()) {
    Parameters.push_back(ParmVarDecl::Create(Context, &F, {}, {}, nullptr, T,
                                             nullptr, SC_None, nullptr));
    Parameters.back()->setScopeInfo(0, Parameters.size() - 1);
  }
  F.setParams(Parameters);
  if (!Symbol.empty())
    F.addAttr(AsmLabelAttr::CreateImplicit(Context, Symbol));
  F.addAttr(NoDebugAttr::CreateImplicit(Context));
  F.addAttr(CUDAHostAttr::CreateImplicit(Context));
  F.addAttr(CUDADeviceAttr::CreateImplicit(Context));
}

FunctionDecl *ferry::declareFunction(ASTContext &Context, StringRef Symbol,
                                     QualType Type) {
  FunctionDecl *F = FunctionDecl::Create(
      Context, Context.getTranslationUnitDecl(), {}, {},
      &Context.Idents.get("ferry.declared"), Type, nullptr, SC_None);
  completeSynthesizedFunction(*F, Symbol);
  return F;
}

FunctionDecl *ferry::keepAlive(ASTContext &Context,
                               ArrayRef<ValueDecl *> Decls) {
  SmallVector<Stmt *> References;
  for (ValueDecl *D : Decls) {
    D->setIsUsed();
    References.push_back(
        DeclRefExpr::Create(Context, {}, {}, D, false, D->getLocation(),
                            D->getType().getNonReferenceType(), VK_LValue));
  }
  FunctionDecl *Keeper = declareFunction(
      Context, KeeperSymbol, Context.getFunctionType(Context.VoidTy, {}, {}));
  Keeper->setBody(CompoundStmt::Create(Context, References, {}, {}, {}));
  return Keeper;
}

Expr *ferry::calleeFor(FunctionDecl &F, SourceLocation At) {
  ASTContext &Context = F.getASTContext();
  return ImplicitCastExpr::Create(
      Context, Context.getPointerType(F.getType()), CK_FunctionToPointerDecay,
      DeclRefExpr::Create(Context, {}, {}, &F, false, At, F.getType(),
                          VK_LValue),
      nullptr, VK_PRValue, {});
}
