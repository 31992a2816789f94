//===- OverlayTable.cpp - Which overlay stands for which function ---------===//
//
// The attribute gives a name, and the overlay's signature picks among what has
// that name. A free function stands for a member by taking the object first, as
// a reference or a pointer. An overlay that is a template is matched with each
// function that device code comes to mention.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/overlays/OverlayTable.h"

#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang/Sema/Initialization.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/TemplateDeduction.h"

using namespace clang;
using namespace ferry;

bool ferry::isInstanceMethod(const FunctionDecl &F) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  return Method && Method->isImplicitObjectMemberFunction();
}

static Expr *withoutAddressOf(Expr *Named) {
  Named = Named->IgnoreParenCasts();
  auto *Address = dyn_cast<UnaryOperator>(Named);
  return Address && Address->getOpcode() == UO_AddrOf
             ? Address->getSubExpr()->IgnoreParenCasts()
             : Named;
}

/// The functions and function templates that \p Named may mean.
static SmallVector<NamedDecl *> candidatesOf(Expr &Named) {
  SmallVector<NamedDecl *> Found;
  if (auto *One = dyn_cast<DeclRefExpr>(&Named))
    Found.push_back(One->getDecl());
  else if (auto *Several = dyn_cast<OverloadExpr>(&Named))
    llvm::append_range(Found, Several->decls());
  else if (auto *Member = dyn_cast<DependentScopeDeclRefExpr>(&Named))
    if (const Type *Scope =
            Member->getQualifier().getKind() == NestedNameSpecifier::Kind::Type
                ? Member->getQualifier().getAsType()
                : nullptr)
      if (const auto *Written = Scope->getAs<TemplateSpecializationType>())
        if (auto *Class = dyn_cast_or_null<ClassTemplateDecl>(
                Written->getTemplateName().getAsTemplateDecl()))
          if (auto *Defined = Class->getTemplatedDecl()->getDefinition())
            llvm::append_range(Found, Defined->lookup(Member->getDeclName()));
  for (NamedDecl *&Each : Found)
    Each = Each->getUnderlyingDecl();
  llvm::erase_if(Found, [](NamedDecl *Each) { return !Each->getAsFunction(); });
  return Found;
}

/// The types that an overlay of \p Original may have.
static SmallVector<QualType, 2> typesFor(const FunctionDecl &Original,
                                         bool OverlayIsMember) {
  ASTContext &Context = Original.getASTContext();
  const auto *Own = Original.getType()->castAs<FunctionProtoType>();
  if (!isInstanceMethod(Original) || OverlayIsMember)
    return {Original.getType()};
  const auto &Method = cast<CXXMethodDecl>(Original);
  FunctionProtoType::ExtProtoInfo Plain;
  Plain.Variadic = Own->isVariadic();
  SmallVector<QualType, 2> Types;
  for (QualType Self : {Method.getFunctionObjectParameterReferenceType(),
                        Method.getThisType()}) {
    SmallVector<QualType> Parameters = {Self};
    llvm::append_range(Parameters, Own->param_types());
    Types.push_back(
        Context.getFunctionType(Own->getReturnType(), Parameters, Plain));
  }
  return Types;
}

static bool fits(const FunctionDecl &Original, const FunctionDecl &Overlay) {
  bool Member = isInstanceMethod(Overlay);
  if (Member && (!isInstanceMethod(Original) ||
                 !Original.getDeclContext()->Equals(Overlay.getDeclContext())))
    return false;
  return llvm::any_of(typesFor(Original, Member), [&](QualType T) {
    ASTContext &Context = Original.getASTContext();
    auto Bare = [&](QualType F) {
      const auto *Proto = F->castAs<FunctionProtoType>();
      FunctionProtoType::ExtProtoInfo Info = Proto->getExtProtoInfo();
      Info.ExceptionSpec = {};
      Info.ExtInfo = Info.ExtInfo.withNoReturn(false);
      SmallVector<QualType> Parameters;
      for (QualType P : Proto->param_types())
        Parameters.push_back(P.getUnqualifiedType());
      return Context.getFunctionType(Proto->getReturnType(), Parameters, Info);
    };
    return Context.hasSameType(Bare(T), Bare(Overlay.getType()));
  });
}

/// The type of a member that a free function of type \p T could stand for.
static QualType asMemberType(ASTContext &Context, QualType T) {
  const auto *Proto = T->castAs<FunctionProtoType>();
  if (!Proto->getNumParams() ||
      Proto->getParamType(0)->getPointeeType().isNull())
    return T;
  FunctionProtoType::ExtProtoInfo Info = Proto->getExtProtoInfo();
  Info.TypeQuals = Proto->getParamType(0)->getPointeeType().getQualifiers();
  return Context.getFunctionType(Proto->getReturnType(),
                                 Proto->getParamTypes().drop_front(), Info);
}

void OverlayTable::add(FunctionDecl &Overlay, Expr &Named,
                       OverlayNote::Claim Mode) {
  Declared.push_back({&Overlay, withoutAddressOf(&Named), Mode});
}

SmallVector<FunctionDecl *> OverlayTable::originalsOf(const Declaration &D) {
  TemplateArgumentListInfo Explicit;
  auto *Several = dyn_cast<OverloadExpr>(D.Named);
  bool HasExplicit = Several && Several->hasExplicitTemplateArgs();
  if (HasExplicit)
    Several->copyTemplateArgumentsInto(Explicit);

  SmallVector<FunctionDecl *> Plain, Specializations;
  for (NamedDecl *Candidate : candidatesOf(*D.Named)) {
    auto *F = dyn_cast<FunctionDecl>(Candidate);
    if (auto *Template = dyn_cast<FunctionTemplateDecl>(Candidate)) {
      QualType Wanted = D.Overlay->getType();
      if (isInstanceMethod(*Template->getTemplatedDecl()) &&
          !isInstanceMethod(*D.Overlay))
        Wanted = asMemberType(S.Context, Wanted);
      sema::TemplateDeductionInfo Info(D.Named->getExprLoc());
      if (S.DeduceTemplateArguments(
              Template, HasExplicit ? &Explicit : nullptr, Wanted, F, Info,
              /*IsAddressOfFunction=*/true) != TemplateDeductionResult::Success)
        continue;
    } else if (F->getReturnType()->isUndeducedType()) {
      S.DeduceReturnType(F, D.Named->getExprLoc(), /*Diagnose=*/false);
    }
    if (fits(*F, *D.Overlay))
      (F == Candidate ? Plain : Specializations).push_back(F);
  }
  return Plain.empty() ? Specializations : Plain;
}

bool OverlayTable::check(const Declaration &D) {
  SourceLocation At = D.Named->getExprLoc();
  SmallVector<NamedDecl *> Candidates = candidatesOf(*D.Named);
  if (D.Overlay->isInvalidDecl())
    return false;
  if (Candidates.empty()) {
    error(S.Diags, At,
          "the overlay " + quoted(*D.Overlay) + " names no function");
    return false;
  }
  if (!D.Overlay->hasAttr<CUDADeviceAttr>()) {
    error(S.Diags, D.Overlay->getLocation(),
          "the overlay " + quoted(*D.Overlay) +
              " must be a __device__ or constexpr function");
    return false;
  }
  bool Matches =
      D.Overlay->isTemplated()
          ? llvm::any_of(Candidates,
                         [&](NamedDecl *Each) {
                           const FunctionDecl &F = *Each->getAsFunction();
                           return F.getNumParams() + isInstanceMethod(F) ==
                                  D.Overlay->getNumParams() +
                                      isInstanceMethod(*D.Overlay);
                         })
          : !originalsOf(D).empty();
  if (!Matches) {
    error(S.Diags, At,
          "the signature of the overlay " + quoted(*D.Overlay) + ", '" +
              D.Overlay->getType().getAsString() + "', does not match " +
              quoted(*Candidates.front()));
    for (NamedDecl *Each : Candidates)
      note(*Each, "this one is '" +
                      Each->getAsFunction()->getType().getAsString() + "'");
  }
  return Matches;
}

bool OverlayTable::enter(const OverlayUse &Use) {
  for (const FunctionDecl *Next = Use.Overlay; Next;
       Next = Known.lookup(Next->getCanonicalDecl()).Overlay) {
    if (declaresSameEntity(Next, Use.Original)) {
      error(S.Diags, Use.Overlay->getLocation(),
            "the overlay " + quoted(*Use.Overlay) + " of " +
                quoted(*Use.Original) + " closes a cycle of overlays");
      return false;
    }
  }
  OverlayUse &Entry = Known[Use.Original->getCanonicalDecl()];
  if (!Entry.Overlay) {
    Entry = Use;
    return true;
  }
  if (!declaresSameEntity(Entry.Overlay, Use.Overlay) ||
      Entry.Mode != Use.Mode) {
    error(S.Diags, Use.Overlay->getLocation(),
          quoted(*Use.Original) + " has two overlays, " +
              quoted(*Entry.Overlay) + " and " + quoted(*Use.Overlay));
    note(*Entry.Overlay, "the first is here");
  }
  return false;
}

SmallVector<OverlayUse> OverlayTable::resolvePending() {
  SmallVector<OverlayUse> Added;
  while (NumResolved < Declared.size() &&
         !Declared[NumResolved].Overlay->willHaveBody()) {
    Declaration D = Declared[NumResolved++];
    if (!check(D) || D.Overlay->isTemplated())
      continue;
    for (FunctionDecl *Original : originalsOf(D))
      if (OverlayUse Use = {Original, D.Overlay, D.Mode}; enter(Use))
        Added.push_back(Use);
  }
  return Added;
}

/// Whether \p F is \p Candidate, or was instantiated from it.
static bool comesFrom(const FunctionDecl &F, const NamedDecl &Candidate) {
  const FunctionDecl *Pattern = F.getTemplateInstantiationPattern(false);
  const FunctionTemplateDecl *Template = F.getPrimaryTemplate();
  return declaresSameEntity(&F, &Candidate) ||
         declaresSameEntity(Template, &Candidate) ||
         declaresSameEntity(Pattern, Candidate.getAsFunction());
}

FunctionDecl *OverlayTable::specializeFor(const Declaration &D,
                                          FunctionDecl &Original) {
  SourceLocation At = D.Overlay->getLocation();
  FunctionTemplateDecl *Template = D.Overlay->getDescribedFunctionTemplate();
  if (!Template)
    return nullptr;
  // What the signature does not give is taken over from the original.
  TemplateArgumentListInfo Inherited;
  if (const auto *Arguments = Original.getTemplateSpecializationArgs())
    for (const TemplateArgument &Argument : Arguments->asArray())
      for (const TemplateArgument &Each :
           Argument.getKind() == TemplateArgument::Pack
               ? Argument.pack_elements()
               : ArrayRef(Argument))
        Inherited.addArgument(S.getTrivialTemplateArgumentLoc(Each, {}, At));

  bool Declined = false;
  for (TemplateArgumentListInfo *Explicit :
       {static_cast<TemplateArgumentListInfo *>(nullptr), &Inherited}) {
    for (QualType Wanted : typesFor(Original, isInstanceMethod(*D.Overlay))) {
      sema::TemplateDeductionInfo Info(At);
      FunctionDecl *Made = nullptr;
      TemplateDeductionResult Result = S.DeduceTemplateArguments(
          Template, Explicit,
          S.Context.getFunctionTypeWithExceptionSpec(Wanted, {}), Made, Info,
          /*IsAddressOfFunction=*/true);
      if (Result == TemplateDeductionResult::Success && fits(Original, *Made)) {
        Made->setIsUsed();
        S.InstantiateFunctionDefinition(At, Made, /*Recursive=*/true);
        return Made;
      }
      Declined |= Result == TemplateDeductionResult::SubstitutionFailure ||
                  Result == TemplateDeductionResult::ConstraintsNotSatisfied;
    }
  }
  if (!Declined && candidatesOf(*D.Named).size() == 1)
    diagnose(S.Diags, DiagnosticsEngine::Warning, At,
             "the signature of the overlay " + quoted(*D.Overlay) +
                 " does not match " + quoted(Original) +
                 ", which device code calls without it");
  return nullptr;
}

std::optional<OverlayUse> OverlayTable::find(FunctionDecl &F) {
  if (empty())
    return std::nullopt;
  if (Known.try_emplace(F.getCanonicalDecl()).second)
    for (const Declaration &D : Declared)
      if (D.Overlay->isTemplated() &&
          llvm::any_of(candidatesOf(*D.Named),
                       [&](NamedDecl *Each) { return comesFrom(F, *Each); }))
        if (FunctionDecl *Overlay = specializeFor(D, F))
          enter({&F, Overlay, D.Mode});
  OverlayUse Use = Known[F.getCanonicalDecl()];
  return Use.Overlay ? std::optional(Use) : std::nullopt;
}

void OverlayTable::forget(llvm::function_ref<bool(const Decl *)> IsHidden) {
  llvm::erase_if(Declared,
                 [&](const Declaration &D) { return IsHidden(D.Overlay); });
  NumResolved = Declared.size();
  Known.remove_if([&](const auto &Entry) {
    const OverlayUse &Use = Entry.second;
    return !Use.Overlay || Use.Overlay->isTemplateInstantiation() ||
           IsHidden(Use.Overlay) || IsHidden(Use.Original);
  });
}

std::vector<OverlayUse> OverlayTable::uses() const {
  std::vector<OverlayUse> All;
  for (const auto &[Original, Use] : Known)
    if (Use.Overlay)
      All.push_back(Use);
  return All;
}

Stmt *ferry::buildForwardingBody(Sema &S, FunctionDecl &For,
                                 FunctionDecl &Overlay) {
  ASTContext &Context = S.Context;
  SourceLocation At = Overlay.getLocation();
  Sema::SynthesizedFunctionScope Scope(S, &For);
  auto Forward = [&](Expr *E, QualType Declared) -> Expr * {
    return Declared->isLValueReferenceType()
               ? E
               : ImplicitCastExpr::Create(Context, E->getType(), CK_NoOp, E,
                                          nullptr, VK_XValue, {});
  };

  SmallVector<Expr *> Arguments;
  if (isInstanceMethod(For)) {
    Expr *This = CXXThisExpr::Create(
        Context, At, cast<CXXMethodDecl>(For).getThisType(), true);
    QualType Self = Overlay.getParamDecl(0)->getType();
    Arguments.push_back(
        Self->isPointerType()
            ? This
            : Forward(S.CreateBuiltinUnaryOp(At, UO_Deref, This).get(), Self));
  }
  for (ParmVarDecl *Parameter : For.parameters()) {
    Expr *Name = S.BuildDeclRefExpr(
        Parameter, Parameter->getType().getNonReferenceType(), VK_LValue, At);
    ExprResult Passed = S.PerformCopyInitialization(
        InitializedEntity::InitializeParameter(
            Context, Overlay.getParamDecl(Arguments.size())),
        At, Forward(Name, Parameter->getType()));
    if (Passed.isInvalid())
      return nullptr;
    Arguments.push_back(Passed.get());
  }
  Expr *Call = CallExpr::Create(
      Context, calleeFor(Overlay, At), Arguments, Overlay.getCallResultType(),
      Expr::getValueKindForType(Overlay.getReturnType()), At, {});
  Stmt *Return = ReturnStmt::Create(
      Context, At, S.MaybeCreateExprWithCleanups(Call), nullptr);
  return CompoundStmt::Create(Context, Return, {}, At, At);
}
