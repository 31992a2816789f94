//===- DeviceCallGraph.cpp - The functions that device code may call ------===//

#include "clang-plugin/inference/DeviceCallGraph.h"

#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/CXXInheritance.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;
using namespace ferry;

void FunctionUse::redirect(FunctionDecl &Other) {
  if (auto *Name = dyn_cast_or_null<DeclRefExpr>(Reference))
    Name->setDecl(&Other);
  else if (auto *Member = dyn_cast_or_null<MemberExpr>(Reference))
    Member->setMemberDecl(&Other);
  Function = &Other;
}

void DeviceCallGraph::add(Decl &Root) {
  if (auto *Variable = dyn_cast<VarDecl>(&Root))
    Variables.insert(Variable->getCanonicalDecl());
  else if (FunctionDecl *Definition = cast<FunctionDecl>(Root).getDefinition())
    Functions.try_emplace(Definition);
}

/// A shared_ptr calls the virtual functions of its control block only to free
/// the object, so those of the host's control blocks need no counterpart.
static bool isControlBlock(const CXXRecordDecl &Class) {
  return Class.isInStdNamespace() && Class.getName() == "_Sp_counted_base";
}

FunctionDecl *DeviceCallGraph::addHostFunction(FunctionDecl &F) {
  if (auto *Method = dyn_cast<CXXMethodDecl>(&F); Method && Method->isVirtual())
    Dispatched.insert(Method->getParent()->getCanonicalDecl());
  Current.clear();
  addUse(&F);
  return Current.back().Function;
}

void DeviceCallGraph::noteDispatch(const Stmt &S) {
  const CXXRecordDecl *Class = nullptr;
  if (const auto *Call = dyn_cast<CallExpr>(&S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    QualType T = Call->getCallee()->getType();
    if (const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
        Method && Method->isVirtual())
      Class = Method->getParent();
    else if (!Callee && T->isFunctionPointerType())
      CalledThroughPointer.insert(T->getPointeeType().getCanonicalType());
  } else if (const auto *Access = dyn_cast<BinaryOperator>(&S);
             Access && Access->isPtrMemOp()) {
    if (QualType T = Access->getRHS()->getType();
        T->isMemberFunctionPointerType())
      CalledThroughPointer.insert(T->getPointeeType().getCanonicalType());
  } else if (const auto *Delete = dyn_cast<CXXDeleteExpr>(&S)) {
    Class = Delete->getDestroyedType()->getAsCXXRecordDecl();
  } else if (const auto *Cast = dyn_cast<CastExpr>(&S)) {
    if (Cast->getCastKind() == CK_Dynamic ||
        llvm::any_of(Cast->path(), std::mem_fn(&CXXBaseSpecifier::isVirtual)))
      Class = Cast->getSubExpr()->getType()->isPointerType()
                  ? Cast->getSubExpr()->getType()->getPointeeCXXRecordDecl()
                  : Cast->getSubExpr()->getType()->getAsCXXRecordDecl();
  }
  if (Class && Class->hasDefinition() && Class->isDynamicClass() &&
      !isControlBlock(*Class))
    Dispatched.insert(Class->getCanonicalDecl());
}

void DeviceCallGraph::addUse(FunctionDecl *F, Expr *Reference) {
  if (!F || F->isInvalidDecl() || F->isDependentContext())
    return;
  if (auto *Method = dyn_cast<CXXMethodDecl>(F); Method && Method->isVirtual())
    CalledVirtually.insert(F->getCanonicalDecl());
  FunctionUse Found = {F, Reference};
  if (!Prepare || Prepare(Found))
    add(*Found.Function);
  Current.push_back(Found);
}

void DeviceCallGraph::addDestructorUse(QualType T) {
  const CXXRecordDecl *Class =
      T.isNull() ? nullptr
                 : T->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (Class && Class->hasDefinition() && !Class->hasTrivialDestructor())
    addUse(Class->getDestructor());
}

void DeviceCallGraph::scan(Stmt &S) {
  noteDispatch(S);
  ValueDecl *Named = nullptr;
  if (auto *Name = dyn_cast<DeclRefExpr>(&S)) {
    Named = Name->getDecl();
    if (auto *Local = dyn_cast<VarDecl>(Named);
        Local && Local->hasLocalStorage() &&
        (Name->isNonOdrUse() || Name->refersToEnclosingVariableOrCapture()))
      FoldedLocals.insert(Local);
    if (auto *Binding = dyn_cast<BindingDecl>(Named))
      forEachEvaluatedStmt(Binding->getBinding(), [&](Stmt *&Part) {
        scan(*Part);
        return true;
      });
  } else if (auto *Member = dyn_cast<MemberExpr>(&S)) {
    Named = Member->getMemberDecl();
  } else if (auto *Construction = dyn_cast<CXXConstructExpr>(&S)) {
    addUse(Construction->getConstructor());
  } else if (auto *Inherited = dyn_cast<CXXInheritedCtorInitExpr>(&S)) {
    addUse(Inherited->getConstructor());
  } else if (auto *Temporary = dyn_cast<CXXBindTemporaryExpr>(&S)) {
    addDestructorUse(Temporary->getType());
  } else if (auto *New = dyn_cast<CXXNewExpr>(&S)) {
    addUse(New->getOperatorNew());
  } else if (auto *Delete = dyn_cast<CXXDeleteExpr>(&S)) {
    addUse(Delete->getOperatorDelete());
    addDestructorUse(Delete->getDestroyedType());
  } else if (auto *Declarations = dyn_cast<DeclStmt>(&S)) {
    for (Decl *D : Declarations->decls()) {
      if (auto *Local = dyn_cast<VarDecl>(D); Local && Local->hasLocalStorage())
        addDestructorUse(Local->getType());
      if (auto *Cleanup = D->getAttr<CleanupAttr>())
        addUse(Cleanup->getFunctionDecl());
    }
  }
  if (auto *F = dyn_cast_or_null<FunctionDecl>(Named))
    addUse(F, cast<Expr>(&S));
  else if (auto *V = dyn_cast_or_null<VarDecl>(Named);
           V && V->hasGlobalStorage())
    add(*V);
}

void DeviceCallGraph::scan(FunctionDecl &F) {
  forEachEvaluatedStmt(F, [&](Stmt *&S) {
    scan(*S);
    return true;
  });
  auto *Method = dyn_cast<CXXMethodDecl>(&F);
  if (!Method)
    return;
  CXXRecordDecl *Class = Method->getParent();
  if (isa<CXXConstructorDecl>(F) && Class->isPolymorphic())
    Constructed.insert(Class);
  if (auto *Destructor = dyn_cast<CXXDestructorDecl>(&F)) {
    for (const FieldDecl *Member : Class->fields())
      addDestructorUse(Member->getType());
    for (const CXXBaseSpecifier &Base : Class->bases())
      addDestructorUse(Base.getType());
    addUse(const_cast<FunctionDecl *>(Destructor->getOperatorDelete()));
  }
  if (Method->isLambdaStaticInvoker()) {
    FunctionDecl *Body = Class->getLambdaCallOperator();
    void *Position = nullptr;
    if (const auto *Arguments = F.getTemplateSpecializationArgs())
      Body = Body->getDescribedFunctionTemplate()->findSpecialization(
          Arguments->asArray(), Position);
    addUse(Body);
  }
}

void DeviceCallGraph::followVirtualCalls(const CXXRecordDecl &Class,
                                         bool WithDestructor) {
  CXXFinalOverriderMap Finals;
  Class.getFinalOverriders(Finals);
  for (auto &[Declared, BySubobject] : Finals) {
    if (!CalledVirtually.contains(Declared->getCanonicalDecl()) ||
        (isa<CXXDestructorDecl>(Declared) && !WithDestructor))
      continue;
    for (auto &[Subobject, Methods] : BySubobject)
      for (const UniqueVirtualMethod &Final : Methods)
        if (!Final.Method->isPureVirtual() && Overriders.insert(Final.Method))
          addUse(Final.Method);
  }
}

void DeviceCallGraph::run() {
  do {
    for (; NextFunction < Functions.size(); ++NextFunction) {
      FunctionDecl *F = (Functions.begin() + NextFunction)->first;
      Current.clear();
      scan(*F);
      Functions[F] = Current;
    }
    // Only a constant's initializer, or a device variable's, is in device code.
    for (; NextVariable < Variables.size(); ++NextVariable) {
      VarDecl *Variable = Variables[NextVariable]->getInitializingDeclaration();
      if (Variable && Variable->hasInit() &&
          (Variable->hasAttr<CUDADeviceAttr>() ||
           Variable->hasAttr<CUDAConstantAttr>() || Variable->isConstexpr()))
        forEachEvaluatedStmt(Variable->getInit(), [&](Stmt *&S) {
          scan(*S);
          return true;
        });
    }
    for (const CXXRecordDecl *Class : Constructed)
      followVirtualCalls(*Class, /*WithDestructor=*/true);
    for (const CXXRecordDecl *Class : OnHost)
      followVirtualCalls(*Class, /*WithDestructor=*/false);
  } while (NextFunction < Functions.size() || NextVariable < Variables.size());
}
