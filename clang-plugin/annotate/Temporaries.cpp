//===- Temporaries.cpp - Temporaries with static storage ------------------===//
//
// After
//
//   auto &&config = Config{1};
//
// the address of the Config is a constant. Clang therefore compiles
// `config.level` to a read of the temporary itself, and gives the device a copy
// of that with the initial value. No declaration stands for the temporary, so
// the functions here find it, and Ferry then treats it as it does a variable.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/Temporaries.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang/AST/ASTContext.h"

using namespace clang;
using namespace ferry;

static const Temporary *asStaticTemporary(const Stmt *S) {
  const auto *Object = dyn_cast_or_null<Temporary>(S);
  return Object && Object->getStorageDuration() == SD_Static &&
                 isa<VarDecl>(Object->getExtendingDecl())
             ? Object
             : nullptr;
}

QualType ferry::typeOf(const Temporary &Object) {
  const Expr *Whole = Object.getSubExpr()->skipRValueSubobjectAdjustments();
  // Only the type of Object itself has the `const` of `const int &N = 2`.
  return ASTContext::hasSameUnqualifiedType(Whole->getType(), Object.getType())
             ? Object.getType()
             : Whole->getType();
}

SmallVector<const Temporary *> ferry::temporariesOf(VarDecl &Variable) {
  SmallVector<const Temporary *> Found;
  if (VarDecl *Defined = Variable.getInitializingDeclaration())
    forEachEvaluatedStmt(Defined->getInit(), [&](Stmt *&S) {
      if (const Temporary *Object = asStaticTemporary(S))
        Found.push_back(Object);
      return true;
    });
  return Found;
}

/// The value of \p Variable, if device code may have it built in.
static const APValue *foldedValueOf(const VarDecl &Variable) {
  const VarDecl *Defined = Variable.getInitializingDeclaration();
  if (!Defined || !Defined->hasInit() || Defined->isInvalidDecl() ||
      Defined->getInit()->isValueDependent())
    return nullptr;
  QualType T = Variable.getASTContext().getBaseElementType(Defined->getType());
  bool MayFold = T->isReferenceType() || T.isConstQualified() ||
                 isDeviceVariable(Variable);
  return MayFold && !T->isArithmeticType() &&
                 Defined->hasConstantInitialization()
             ? Defined->evaluateValue()
             : nullptr;
}

void ferry::findFoldedTemporaries(ArrayRef<VarDecl *> Variables,
                                  llvm::SetVector<const Temporary *> &Found) {
  llvm::DenseSet<const Decl *> Seen;
  SmallVector<const APValue *> Pending;
  auto AddVariable = [&](const VarDecl *Variable) {
    if (Variable && Seen.insert(Variable->getCanonicalDecl()).second)
      Pending.push_back(foldedValueOf(*Variable));
  };
  llvm::for_each(Variables, AddVariable);
  while (!Pending.empty()) {
    const APValue *Value = Pending.pop_back_val();
    switch (Value ? Value->getKind() : APValue::None) {
    case APValue::LValue: {
      APValue::LValueBase Base = Value->getLValueBase();
      AddVariable(
          dyn_cast_or_null<VarDecl>(Base.dyn_cast<const ValueDecl *>()));
      const Temporary *Object =
          asStaticTemporary(Base.dyn_cast<const Expr *>());
      if (Object && Found.insert(Object))
        Pending.push_back(Object->getOrCreateValue(/*MayCreate=*/false));
      break;
    }
    case APValue::Array:
      for (unsigned I = 0; I < Value->getArrayInitializedElts(); ++I)
        Pending.push_back(&Value->getArrayInitializedElt(I));
      if (Value->hasArrayFiller())
        Pending.push_back(&Value->getArrayFiller());
      break;
    case APValue::Struct:
      for (unsigned I = 0; I < Value->getStructNumBases(); ++I)
        Pending.push_back(&Value->getStructBase(I));
      for (unsigned I = 0; I < Value->getStructNumFields(); ++I)
        Pending.push_back(&Value->getStructField(I));
      break;
    case APValue::Union:
      Pending.push_back(&Value->getUnionValue());
      break;
    default:
      break;
    }
  }
}
