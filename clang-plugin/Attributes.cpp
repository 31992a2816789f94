//===- Attributes.cpp - Handlers of the [[ferry::...]] attributes ---------===//
//
// Each handler checks one use of its attribute. [[ferry::overlay]] is then
// entered in the overlay table, and the others are stored on the declaration as
// markers (support/Markers.h).
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/FerryConsumer.h"
#include "clang-plugin/WriteBackCheck.h"
#include "clang-plugin/annotate/MarkedVariables.h"
#include "clang-plugin/annotate/SpecializeCheck.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/Markers.h"
#include "clang/AST/Attr.h"
#include "clang/Sema/Lookup.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

namespace {

/// Checks one use, and returns the mark to store, if any.
using Handler = llvm::Expected<std::string>(Sema &, Decl &, const ParsedAttr &);

llvm::Error refuse(const Twine &Reason) {
  return llvm::createStringError(Reason);
}

bool isOnDevice(const Decl &D) {
  return D.hasAttr<CUDADeviceAttr>() || D.hasAttr<CUDAConstantAttr>() ||
         D.hasAttr<CUDASharedAttr>();
}

/// A bare name arrives as an identifier, and has still to be looked up.
Expr *argumentAsExpr(Sema &S, const ParsedAttr &A, unsigned Index) {
  if (A.isArgExpr(Index))
    return A.getArgAsExpr(Index);
  IdentifierLoc *Name = A.getArgAsIdent(Index);
  LookupResult Found(S, Name->getIdentifierInfo(), Name->getLoc(),
                     Sema::LookupOrdinaryName);
  if (!S.LookupName(Found, S.getCurScope()) || Found.isAmbiguous())
    return nullptr;
  if (auto *Value = Found.getAsSingle<ValueDecl>())
    return DeclRefExpr::Create(S.Context, {}, {}, Value, false, Name->getLoc(),
                               Value->getType().getNonReferenceType(),
                               VK_LValue);
  Found.suppressDiagnostics();
  return UnresolvedLookupExpr::Create(
      S.Context, nullptr, {}, Found.getLookupNameInfo(), /*RequiresADL=*/false,
      Found.begin(), Found.end(), false, false);
}

const StringLiteral *stringArgument(const ParsedAttr &A, unsigned Index) {
  return A.isArgExpr(Index) && A.getArgAsExpr(Index)
             ? dyn_cast<StringLiteral>(
                   A.getArgAsExpr(Index)->IgnoreParenCasts())
             : nullptr;
}

llvm::Expected<std::string> handleWriteBack(Sema &S, Decl &D,
                                            const ParsedAttr &A) {
  auto CheckLater = [&] {
    if (FerryConsumer *Current = FerryConsumer::of(S))
      Current->checkWriteBackLater(D, A.getLoc());
    return marker::WriteBack.str();
  };
  if (isa<FunctionDecl>(D))
    return CheckLater();
  if (!isa<VarDecl, FieldDecl>(D))
    return refuse(WriteBackPlaces);
  if (isOnDevice(D))
    return refuse("is for host data, and this is in device memory");
  if (isManual(D))
    return refuse("cannot be combined with [[ferry::manual]]");

  QualType Declared = cast<ValueDecl>(D).getType();
  QualType T = Declared.getNonReferenceType();
  bool IsConst = S.Context.getBaseElementType(T).isConstQualified();
  // A view's elements can be written even if it is a copy, or const itself.
  if (isa<ParmVarDecl>(D) && (IsConst || !Declared->isReferenceType())) {
    if (T->isDependentType() &&
        (!Declared->isReferenceType() || !T->isTemplateTypeParmType()))
      return marker::WriteBack.str();
    if (T->isRecordType())
      return CheckLater();
    if (!Declared->isReferenceType())
      return refuse(WriteBackPlaces);
  }
  if (IsConst)
    return refuse("cannot go on something const");
  if (isa<FieldDecl>(D) || cast<VarDecl>(D).hasGlobalStorage())
    noteWriteBackUse(S.Context);
  if (isa<VarDecl>(D) && cast<VarDecl>(D).hasGlobalStorage() &&
      Declared->isReferenceType())
    return CheckLater();
  return marker::WriteBack.str();
}

llvm::Expected<std::string> handleManual(Sema &, Decl &D, const ParsedAttr &) {
  const auto *Variable = dyn_cast<VarDecl>(&D);
  if (!Variable || !Variable->hasGlobalStorage() || isOnDevice(D))
    return refuse("goes on a host variable with static storage");
  if (isWriteBack(D))
    return refuse("cannot be combined with [[ferry::writeback]]");
  return marker::Manual.str();
}

llvm::Expected<std::string> handleSpecialize(Sema &S, Decl &D,
                                             const ParsedAttr &) {
  if (!isa<VarDecl, FieldDecl>(D) || isa<DecompositionDecl>(D))
    return refuse(SpecializePlaces);
  if (FerryConsumer *Current = FerryConsumer::of(S))
    Current->checkSpecializedLater(cast<ValueDecl>(D));
  return marker::Specialize.str();
}

llvm::Expected<std::string> handleForceInline(Sema &, Decl &D,
                                              const ParsedAttr &) {
  if (!isa<FunctionDecl>(D))
    return refuse("goes on a function");
  return marker::ForceInline.str();
}

llvm::Expected<std::string> handleInline(Sema &S, Decl &D,
                                         const ParsedAttr &A) {
  if (!isa<FunctionDecl>(D))
    return refuse("goes on a function");
  std::string Policy;
  if (A.getNumArgs() == 1) {
    const StringLiteral *Word = stringArgument(A, 0);
    const Expr *Limit = argumentAsExpr(S, A, 0);
    if (Word && Word->isOrdinary() &&
        llvm::is_contained({"always", "never"}, Word->getString()))
      Policy = Word->getString();
    else if (!Word && Limit && !Limit->isInstantiationDependent())
      if (auto N = Limit->getIntegerConstantExpr(S.Context);
          N && !N->isNegative())
        Policy = std::to_string(N->getLimitedValue());
  }
  if (Policy.empty())
    return refuse(R"(takes "always", "never" or a size limit in instructions)");
  if (auto Earlier = findMarker(D, marker::InlinePolicy);
      Earlier && Earlier != Policy)
    return refuse("contradicts an earlier one");
  return marker::InlinePolicy.str() + Policy;
}

llvm::Expected<std::string> handleOverlay(Sema &S, Decl &D,
                                          const ParsedAttr &A) {
  auto *Overlay = dyn_cast<FunctionDecl>(&D);
  if (!Overlay)
    return refuse("goes on a function");
  if (A.getNumArgs() < 1 || A.getNumArgs() > 2)
    return refuse("takes a function, and then a mode if need be");
  constexpr llvm::StringLiteral Modes[] = {"taint", "equivalent", "executable"};
  const llvm::StringLiteral *Mode = Modes;
  if (A.getNumArgs() == 2) {
    const StringLiteral *Word = stringArgument(A, 1);
    StringRef Given = Word && Word->isOrdinary() ? Word->getString() : "";
    Mode = llvm::find(Modes, Given);
    if (Mode == std::end(Modes))
      return refuse(
          "has the unknown mode \"" + Given +
          R"("; the modes are "taint", "equivalent" and "executable")");
  }
  Expr *Original = argumentAsExpr(S, A, 0);
  if (!Original)
    return refuse("names no function that is declared here");
  if (FerryConsumer *Current = FerryConsumer::of(S))
    Current->addOverlay(*Overlay, *Original,
                        static_cast<OverlayNote::Claim>(Mode - Modes));
  return "";
}

struct Row {
  const char *Name;
  unsigned Arguments;
  Handler *Handle;
};

constexpr Row Rows[] = {
    {"ferry::writeback", 0, handleWriteBack},
    {"ferry::manual", 0, handleManual},
    {"ferry::forceinline", 0, handleForceInline},
    {"ferry::inline", 15, handleInline},
    {"ferry::overlay", 15, handleOverlay},
    {"ferry::specialize", 0, handleSpecialize},
};

template <size_t Index> struct Attribute : ParsedAttrInfo {
  Attribute() {
    // Without its unscoped spelling, the parser drops the arguments.
    static const Spelling Both[] = {
        {ParsedAttr::AS_CXX11, Rows[Index].Name},
        {ParsedAttr::AS_CXX11, Rows[Index].Name + sizeof "ferry::" - 1}};
    Spellings = ArrayRef(Both, Rows[Index].Arguments ? 2 : 1);
    OptArgs = Rows[Index].Arguments;
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D,
                                   const ParsedAttr &A) const override {
    if (!A.hasScope())
      return NotHandled;
    llvm::Expected<std::string> Marker = Rows[Index].Handle(S, *D, A);
    if (!Marker) {
      error(S.Diags, A.getLoc(),
            Twine("[[") + Rows[Index].Name + "]] " +
                toString(Marker.takeError()));
      return AttributeNotApplied;
    }
    if (!Marker->empty())
      addMarker(*D, *Marker, A.getRange());
    return AttributeApplied;
  }
};

ParsedAttrInfoRegistry::Add<Attribute<0>> WriteBack("ferry-writeback", "");
ParsedAttrInfoRegistry::Add<Attribute<1>> Manual("ferry-manual", "");
ParsedAttrInfoRegistry::Add<Attribute<2>> ForceInline("ferry-forceinline", "");
ParsedAttrInfoRegistry::Add<Attribute<3>> Inline("ferry-inline", "");
ParsedAttrInfoRegistry::Add<Attribute<4>> Overlay("ferry-overlay", "");
ParsedAttrInfoRegistry::Add<Attribute<5>> Specialize("ferry-specialize", "");

} // namespace
