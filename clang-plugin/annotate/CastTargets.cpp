//===- CastTargets.cpp - The classes that device code casts to ------------===//
//
// A kernel that casts a `Shape &` to `Circle &` reads host bytes with the
// device's layout of Circle, although no variable or argument has that type. So
// such a class is described by itself, and the host compilation compares it
// with its own class of the same mangled name.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/CastTargets.h"

#include "clang-plugin/annotate/Keys.h"
#include "clang-plugin/support/DeclWalk.h"
#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/StringSet.h"

using namespace clang;
using namespace ferry;

/// The class that \p Cast lets code access memory as, or null.
static const RecordDecl *targetOf(const CastExpr &Cast) {
  if (!llvm::is_contained({CK_BaseToDerived, CK_Dynamic, CK_BitCast,
                           CK_LValueBitCast, CK_LValueToRValueBitCast,
                           CK_IntegralToPointer},
                          Cast.getCastKind()))
    return nullptr;
  const Type *T = Cast.getType().getTypePtr();
  while (T->isPointerType() || T->isArrayType())
    T = T->getPointeeOrArrayElementType();
  return T->getAsRecordDecl();
}

void ferry::describeCastTargets(FunctionDecl &Definition,
                                TypeDescriber &Types) {
  forEachEvaluatedStmt(Definition, [&](Stmt *&S) {
    if (const auto *Cast = dyn_cast<CastExpr>(S))
      if (const RecordDecl *Class = targetOf(*Cast))
        Types.describeWithKey(*Class);
    return true;
  });
}

const RecordDecl *ferry::returnedCastTarget(const FunctionDecl &F) {
  const auto *Body = dyn_cast_or_null<CompoundStmt>(F.getBody());
  const auto *Return = Body && Body->size() == 1
                           ? dyn_cast<ReturnStmt>(Body->body_front())
                           : nullptr;
  const auto *Cast = Return && Return->getRetValue()
                         ? dyn_cast<CastExpr>(Return->getRetValue())
                         : nullptr;
  return Cast && F.getReturnType()->getPointeeCXXRecordDecl() ? targetOf(*Cast)
                                                              : nullptr;
}

SmallVector<const RecordDecl *>
ferry::findCastTargets(Sema &S, ArrayRef<format::Type> Wanted,
                       TypeDescriber &Types) {
  llvm::StringSet<> Names, Missing;
  for (const format::Type &T : Wanted) {
    Names.insert(T.Name);
    Missing.insert(T.Key);
  }
  SmallVector<const RecordDecl *> All;
  for (bool Load : {false, true}) {
    if (Missing.empty())
      break;
    // Describing a class may add declarations, so that waits for the walk.
    SmallVector<const RecordDecl *> Found;
    forEachDecl(*S.Context.getTranslationUnitDecl(), Load, [&](Decl &D) {
      const auto *Class = dyn_cast<RecordDecl>(&D);
      if (Class && !Class->isDependentType() && !Class->isInvalidDecl() &&
          Names.contains(identifierOf(*Class)) &&
          Missing.erase(keyOf(S.Context, S.Context.getCanonicalTagType(Class))))
        Found.push_back(Class);
    });
    for (const RecordDecl *Class : Found) {
      // Perhaps only code under __CUDA_ARCH__ has needed a specialization.
      S.isCompleteType(Class->getLocation(),
                       S.Context.getCanonicalTagType(Class));
      Types.describeWithKey(*Class);
    }
    All.append(Found);
  }
  return All;
}
