//===- SpecializeCheck.cpp - What can be specialized ----------------------===//

#include "clang-plugin/annotate/SpecializeCheck.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/Markers.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;
using namespace ferry;

using RecordSet = llvm::SmallPtrSet<const RecordDecl *, 8>;

/// Why a value of \p Written cannot be a constant, or "". \p Path names it.
static std::string findTypeProblem(const ASTContext &Context, QualType Written,
                                   const std::string &Path, RecordSet &Seen) {
  auto Refuse = [&](StringRef What) {
    return ("takes numbers, enumerations, function pointers, and arrays and "
            "structs of those, but '" +
            Path + "' is " + What)
        .str();
  };
  QualType T = Context.getBaseElementType(Written);
  if (T.isVolatileQualified())
    return Refuse("volatile");
  if (const auto *Complex = T->getAs<ComplexType>())
    T = Complex->getElementType();
  if (T->isSpecificBuiltinType(BuiltinType::LongDouble))
    return Refuse("a long double, which a device does not have");
  if (T->isArithmeticType() || T->isEnumeralType() || T->isVectorType() ||
      T->isFunctionPointerType())
    return "";
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class)
    return Refuse(T->isPointerType()     ? "a pointer"
                  : T->isReferenceType() ? "a reference"
                                         : "a '" + T.getAsString() + "'");
  if (!Class->hasDefinition() || !Seen.insert(Class).second)
    return "";
  if (Class->isUnion())
    return Refuse("a union, whose live member is not known");
  if (Class->isDynamicClass())
    return Refuse("of a class with virtual functions or bases");

  std::string Problem;
  for (const CXXBaseSpecifier &Base : Class->bases())
    if (Problem.empty())
      Problem = findTypeProblem(Context, Base.getType(), Path, Seen);
  for (const FieldDecl *Member : Class->fields()) {
    std::string Inner =
        Member->getName().empty() ? Path : Path + "." + Member->getName().str();
    if (isWriteBack(*Member))
      return "cannot be combined with the [[ferry::writeback]] on '" + Inner +
             "'";
    if (Problem.empty())
      Problem = findTypeProblem(Context, Member->getType(), Inner, Seen);
  }
  // The members of a library's class would tell the user nothing.
  if (!Problem.empty() && Class->isInStdNamespace() &&
      Class->getName() != "array")
    return Refuse("a std::" + Class->getName().str() +
                  ", which holds something else");
  return Problem;
}

static std::string findProblem(const ValueDecl &D) {
  if (isWriteBack(D))
    return "cannot be combined with [[ferry::writeback]]";
  if (isManual(D))
    return "cannot be combined with [[ferry::manual]]";
  if (const auto *Variable = dyn_cast<VarDecl>(&D)) {
    const auto *Owner = dyn_cast<FunctionDecl>(D.getDeclContext());
    if (isDeviceVariable(*Variable))
      return "is for host data, and this is in device memory";
    if (Owner && isDeviceOnly(*Owner) &&
        !(isa<ParmVarDecl>(D) && Owner->hasAttr<CUDAGlobalAttr>()))
      return SpecializePlaces;
  } else if (cast<FieldDecl>(D).getParent()->isUnion()) {
    return "cannot go on a member of a union";
  }

  const ASTContext &Context = D.getASTContext();
  QualType T = D.getType();
  if (T->isDependentType() || T->isUndeducedType() || D.isInvalidDecl())
    return "";
  if (T->isVariablyModifiedType())
    return "needs an array whose size is a constant";
  RecordSet Seen;
  std::string Problem = findTypeProblem(Context, T, D.getNameAsString(), Seen);
  if (!Problem.empty() || T->isIncompleteType())
    return Problem;
  if (uint64_t Size = Context.getTypeSizeInChars(T).getQuantity();
      Size > format::MaxSpecializedSize)
    return "takes at most " + std::to_string(format::MaxSpecializedSize) +
           " bytes, but " + quoted(D) + " has " + std::to_string(Size);
  return "";
}

bool ferry::checkSpecialized(const ValueDecl &D) {
  if (!isSpecialized(D) || D.isInvalidDecl())
    return false;
  std::string Problem = findProblem(D);
  if (Problem.empty())
    return true;
  // A type may be described quietly, and many times.
  constexpr llvm::StringLiteral Reported = "ferry::refused";
  if (hasOwnMarker(D, Reported))
    return false;
  addMarker(const_cast<ValueDecl &>(D), Reported);
  DiagnosticsEngine &Diags = D.getASTContext().getDiagnostics();
  const bool WasSuppressing = Diags.getSuppressAllDiagnostics();
  Diags.setSuppressAllDiagnostics(false);
  error(Diags, D.getLocation(), "[[ferry::specialize]] " + Problem);
  Diags.setSuppressAllDiagnostics(WasSuppressing);
  return false;
}

static bool findMarkedMember(QualType T, RecordSet &Seen) {
  const CXXRecordDecl *Class =
      T->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->isInvalidDecl() ||
      !Seen.insert(Class).second)
    return false;
  return (Class->isLambda() &&
          llvm::any_of(Class->captures(),
                       [](const LambdaCapture &C) {
                         return C.capturesVariable() &&
                                isSpecialized(*C.getCapturedVar());
                       })) ||
         llvm::any_of(Class->fields(),
                      [&](const FieldDecl *Member) {
                        return isSpecialized(*Member) ||
                               findMarkedMember(Member->getType(), Seen);
                      }) ||
         llvm::any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
           return findMarkedMember(Base.getType(), Seen);
         });
}

bool ferry::hasSpecializedMember(QualType T) {
  RecordSet Seen;
  return findMarkedMember(T, Seen);
}
