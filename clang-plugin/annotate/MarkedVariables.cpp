//===- MarkedVariables.cpp - The variables that are written back ----------===//
//
// [[ferry::writeback]] holds by whichever path a kernel reaches a variable, so
// the runtime must know the marked variables that no kernel names too. Finding
// them takes a walk over all declarations, which only a file that uses the
// attribute pays for.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/annotate/MarkedVariables.h"

#include "clang-plugin/annotate/LibstdcxxLayouts.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/DeclWalk.h"
#include "clang-plugin/support/Markers.h"
#include "clang/AST/ASTContext.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;
using namespace ferry;

/// No source can spell this identifier, so whether it is poisoned can serve as
/// a flag. Assumption: a precompiled header keeps each poisoned identifier.
static IdentifierInfo &flagOf(ASTContext &Context) {
  return Context.Idents.get("ferry.writeback");
}

void ferry::noteWriteBackUse(ASTContext &Context) {
  flagOf(Context).setIsPoisoned();
}

static bool hasMarkedMember(QualType T,
                            llvm::DenseMap<const Decl *, bool> &Known) {
  const CXXRecordDecl *Class =
      T->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->isInvalidDecl())
    return false;
  if (auto Entry = Known.find(Class); Entry != Known.end())
    return Entry->second;
  bool Result = false;
  for (const FieldDecl *Member : Class->fields())
    Result |= isWriteBack(*Member) || hasMarkedMember(Member->getType(), Known);
  for (const CXXBaseSpecifier &Base : Class->bases())
    Result |= hasMarkedMember(Base.getType(), Known);
  for (QualType Alternative : standardAlternatives(*Class))
    Result |= hasMarkedMember(Alternative, Known);
  return Known[Class] = Result;
}

SmallVector<VarDecl *> ferry::findMarkedVariables(ASTContext &Context) {
  const IdentifierInfo &Flag = flagOf(Context);
  if (!Flag.isPoisoned())
    return {};
  llvm::SetVector<VarDecl *, SmallVector<VarDecl *>> Found;
  llvm::DenseMap<const Decl *, bool> Known;
  forEachDecl(*Context.getTranslationUnitDecl(), /*Load=*/Flag.isFromAST(),
              [&](Decl &D) {
                auto *Variable = dyn_cast<VarDecl>(&D);
                if (Variable && Variable->getStorageDuration() == SD_Static &&
                    !Variable->isTemplated() && !Variable->isInvalidDecl() &&
                    (Variable->isUsed() || Variable->getDefinition()) &&
                    (isWriteBack(*Variable) ||
                     hasMarkedMember(Variable->getType(), Known)) &&
                    !isDeviceVariable(*Variable) && !isImmutable(*Variable))
                  Found.insert(Variable->getMostRecentDecl());
              });
  return Found.takeVector();
}
