//===- HostDeviceInference.cpp - Implicit __host__ __device__ -------------===//
//
// The device side parses host functions too, but generates no code for them. At
// the end of the file, each that device code may call is marked as an inline
// __host__ __device__ function and shown to code generation again, which then
// emits it if it is needed.
//
// Nothing is refused here, because it may yet turn out to be dead code.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/inference/HostDeviceInference.h"

#include "clang-plugin/support/ASTBuilder.h"
#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/Diagnostics.h"
#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang-plugin/support/Markers.h"
#include "llvm-passes/Metadata.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

static bool isStream(QualType T) {
  const auto *Class = T.getNonReferenceType()->getAsCXXRecordDecl();
  return Class && Class->isInStdNamespace() &&
         (Class->getName().ends_with("stream") ||
          llvm::is_contained({"basic_ios", "ios_base", "locale"},
                             Class->getName()));
}

/// Inference stops at the standard library's stream functions, which would pull
/// in its locale and file code. The error then points at the user's own call.
static bool isStreamFunction(const FunctionDecl &F) {
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&F))
    return isStream(F.getASTContext().getCanonicalTagType(Method->getParent()));
  return F.isInStdNamespace() && F.getNumParams() &&
         isStream(F.getParamDecl(0)->getType());
}

static bool isHostIntrinsic(const FunctionDecl &F) {
  ASTContext &Context = F.getASTContext();
  if (unsigned ID = F.getBuiltinID())
    return Context.BuiltinInfo.isAuxBuiltinID(ID) ||
           llvm::is_contained(
               {Builtin::BI__builtin_cpu_supports, Builtin::BI__builtin_cpu_is,
                Builtin::BI__builtin_cpu_init, Builtin::BI__builtin_setjmp,
                Builtin::BI__builtin_longjmp},
               ID);
  return F.getIdentifier() && F.getName().starts_with("_") &&
         F.hasAttr<AlwaysInlineAttr>() && !isDeviceOnly(F) &&
         StringRef(locationOf(F).File).ends_with("intrin.h");
}

/// The __device__ overload with the same signature, which a host function's
/// call of \p F could not choose.
FunctionDecl *HostDeviceInference::deviceOverloadOf(FunctionDecl &F) {
  auto [Entry, IsNew] = DeviceOverloads.try_emplace(F.getCanonicalDecl());
  if (!IsNew || F.getPrimaryTemplate())
    return Entry->second;
  for (NamedDecl *Candidate :
       F.getDeclContext()->getRedeclContext()->lookup(F.getDeclName()))
    if (auto *Other = dyn_cast<FunctionDecl>(Candidate->getUnderlyingDecl());
        Other && Other->hasAttr<CUDADeviceAttr>() && isDeviceOnly(*Other) &&
        S.Context.hasSameFunctionTypeIgnoringExceptionSpec(F.getType(),
                                                           Other->getType()))
      return Entry->second = Other;
  return nullptr;
}

void HostDeviceInference::addHostDeviceAttrs(FunctionDecl &F) {
  for (FunctionDecl *Each : F.redecls()) {
    if (isDeviceCode(*Each))
      continue;
    Each->addAttr(CUDAHostAttr::CreateImplicit(F.getASTContext()));
    Each->addAttr(CUDADeviceAttr::CreateImplicit(F.getASTContext()));
    if (!hasOwnMarker(*Each, marker::Inferred))
      addMarker(*Each, marker::Inferred);
  }
}

void HostDeviceInference::restoreVirtualFunctions(const CXXRecordDecl &Class) {
  auto Restore = [](const CXXRecordDecl *Each) {
    for (CXXMethodDecl *Method : Each->methods())
      for (FunctionDecl *F : Method->redecls())
        if (Method->isVirtual() && !isa<CXXDestructorDecl>(Method) &&
            hasOwnMarker(*F, marker::Inferred))
          F->dropAttrs<CUDAHostAttr, CUDADeviceAttr>();
    return true;
  };
  Restore(&Class);
  Class.forallBases(Restore);
}

/// Whether \p F was a host function, before any addHostDeviceAttrs().
static bool wasHostFunction(const FunctionDecl &F) {
  return !isDeviceCode(F) || hasOwnMarker(F, marker::Inferred);
}

/// Keeps the device from initializing and destroying the static local \p Local,
/// which the host does.
static void leaveToHost(VarDecl &Local) {
  if (!Local.hasAttr<NoDestroyAttr>())
    Local.addAttr(NoDestroyAttr::CreateImplicit(Local.getASTContext()));
  // Clang needs the initializer of a constant or a reference to fold its uses.
  if ((!isImmutable(Local) && !Local.getType()->isReferenceType()) ||
      !Local.hasInit() || !Local.hasConstantInitialization())
    Local.setInit(nullptr);
}

/// In an inline function, the symbols of static locals and classes that share a
/// name differ only by a number, which Sema has not given to those of others.
static void numberNamesakes(FunctionDecl &Definition) {
  ASTContext &Context = Definition.getASTContext();
  llvm::DenseMap<std::pair<const IdentifierInfo *, int>, unsigned> Counts;
  for (Decl *D : Definition.decls()) {
    auto *Local = dyn_cast<VarDecl>(D);
    if (!(Local ? Local->isStaticLocal() : isa<TagDecl>(D)) ||
        !D->isCanonicalDecl())
      continue;
    auto *Named = cast<NamedDecl>(D);
    if (Named->getIdentifier() && Context.getManglingNumber(Named) == 1)
      Context.setManglingNumber(Named,
                                ++Counts[{Named->getIdentifier(), !Local}]);
  }
}

void HostDeviceInference::markHostDevice(FunctionDecl &Definition) {
  addHostDeviceAttrs(Definition);
  numberNamesakes(Definition);
  for (FunctionDecl *Each : Definition.redecls()) {
    Each->setImplicitlyInline();
    Each->dropAttrs<UsedAttr, RetainAttr, ConstructorAttr, DestructorAttr,
                    WeakAttr, SectionAttr, TargetAttr, TargetClonesAttr>();
  }
  for (Decl *D : Definition.decls())
    if (auto *Local = dyn_cast<VarDecl>(D); Local && Local->isStaticLocal())
      leaveToHost(*Local);
  DeclsToEmit.insert(&Definition);
}

bool HostDeviceInference::prepare(FunctionUse &Found) {
  if (isHostIntrinsic(*Found.Function) || isStreamFunction(*Found.Function))
    return false;
  if (!isDeviceCode(*Found.Function)) {
    if (FunctionDecl *Overload = deviceOverloadOf(*Found.Function)) {
      Found.redirect(*Overload);
      S.MarkFunctionReferenced(Overload->getLocation(), Overload);
      S.PerformPendingInstantiations();
    }
  }

  // An explicit instantiation elsewhere has no device code to link with, so the
  // function is instantiated implicitly here.
  FunctionDecl &F = *Found.Function;
  TemplateSpecializationKind Kind = F.getTemplateSpecializationKind();
  if (wasHostFunction(F)
          ? isTemplateExplicitInstantiationOrSpecialization(Kind) &&
                Kind != TSK_ExplicitSpecialization
          : Kind == TSK_ExplicitInstantiationDeclaration && F.isConstexpr()) {
    F.setTemplateSpecializationKind(TSK_ImplicitInstantiation);
    if (!F.isDefined())
      S.InstantiateFunctionDefinition(F.getLocation(), &F, /*Recursive=*/true);
    if (FunctionDecl *Definition = F.getDefinition())
      DeclsToEmit.insert(Definition);
  }

  FunctionDecl *Definition = F.getDefinition();
  // The C library offers some bodies only when optimizing.
  if (!Definition || !Definition->getBody() ||
      Definition->hasAttr<GNUInlineAttr>())
    return false;
  if (wasHostFunction(*Definition) && Inferred.insert(Definition))
    markHostDevice(*Definition);
  return true;
}

Expr *HostDeviceInference::mark(const Twine &What, SourceLocation At) {
  FunctionDecl *Marker =
      declareFunction(S.Context, (UnsupportedPrefix + What).str(),
                      S.Context.getFunctionType(S.Context.VoidTy, {}, {}));
  return CallExpr::Create(S.Context, calleeFor(*Marker, At), {},
                          S.Context.VoidTy, VK_PRValue, At, {});
}

void HostDeviceInference::markHandlers(FunctionDecl &Definition) {
  // The standard library's handlers clean up and throw again.
  if (S.SourceMgr.isInSystemHeader(Definition.getLocation()))
    return;
  forEachEvaluatedStmt(Definition, [&](Stmt *&Child) {
    if (auto *Try = dyn_cast<CXXTryStmt>(Child))
      *Try->child_begin() = CompoundStmt::Create(
          S.Context,
          {mark(UnsupportedTry, Try->getTryLoc()), Try->getTryBlock()}, {},
          Try->getTryLoc(), Try->getTryBlock()->getEndLoc());
    return true;
  });
}

void HostDeviceInference::useStandardMinMax(FunctionDecl &Definition) {
  const auto *Device = Definition.getAttr<CUDADeviceAttr>();
  if (!Device || !Device->isImplicit())
    return;
  forEachEvaluatedStmt(Definition, [&](Stmt *&Child) {
    auto *Call = dyn_cast<CallExpr>(Child);
    FunctionDecl *F = Call ? Call->getDirectCallee() : nullptr;
    if (!F || !F->getIdentifier() ||
        !llvm::is_contained({"min", "max"}, F->getName()) ||
        !isDeviceOnly(*F) ||
        !F->getDeclContext()->getRedeclContext()->isTranslationUnit() ||
        !S.SourceMgr.isInSystemHeader(F->getLocation()) ||
        F->getNumParams() != 2)
      return true;
    const QualType T = F->getReturnType().getCanonicalType();
    if ((T == S.Context.FloatTy || T == S.Context.DoubleTy) &&
        llvm::all_of(F->parameters(), [&](ParmVarDecl *Each) {
          return S.Context.hasSameUnqualifiedType(Each->getType(), T);
        }))
      Call->setCallee(calleeFor(
          *declareFunction(
              S.Context,
              ("__ferry_" + F->getName() + "_" + T.getAsString()).str(),
              F->getType()),
          Call->getExprLoc()));
    return true;
  });
}

void HostDeviceInference::noteCalls(FunctionDecl &Definition) {
  if (!Inferred.empty() && !Inferred.contains(&Definition))
    LongDoubles.noteArguments(Definition);
}

void HostDeviceInference::markUnsupported(FunctionDecl &Definition,
                                          bool InLoop) {
  bool Ordinary = Inferred.contains(&Definition);
  LongDoubleCheck::Problems Refused;
  // A lambda or a constexpr function is device code to Clang, but not to one
  // who has written a parallel loop. A function of <cmath> is judged at its
  // call.
  const auto *Device = Definition.getAttr<CUDADeviceAttr>();
  if (Ordinary ||
      (InLoop && Device && Device->isImplicit() &&
       !StringRef(locationOf(Definition).File).ends_with("/cmath"))) {
    Refused = LongDoubles.check(Definition);
    // Clang gives device code a null reference for it. The standard library
    // only hands that on, as std::function does.
    if (!S.SourceMgr.isInSystemHeader(Definition.getLocation()))
      forEachEvaluatedStmt(Definition, [&](Stmt *&Child) {
        if (const auto *Typeid = dyn_cast<CXXTypeidExpr>(Child))
          Refused[Typeid] = UnsupportedTypeid;
        return true;
      });
  }
  forEachEvaluatedStmt(Definition, [&](Stmt *&Child) {
    auto *Call = dyn_cast<CallExpr>(Child);
    FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    if (Callee && isHostIntrinsic(*Callee)) {
      Call->setCallee(
          calleeFor(*declareFunction(S.Context,
                                     (Twine(UnsupportedPrefix) +
                                      "the host's intrinsic " + quoted(*Callee))
                                         .str(),
                                     Callee->getType()),
                    Call->getExprLoc()));
      return true;
    }
    if (auto *Assembly = dyn_cast<GCCAsmStmt>(Child); Assembly && Ordinary) {
      if (!Assembly->getAsmString().empty() || Assembly->getNumOutputs() ||
          Assembly->getNumInputs())
        Child = mark("the host's assembly code", Assembly->getAsmLoc());
      return false;
    }
    auto *E = dyn_cast<Expr>(Child);
    const char *What = Refused.lookup(E);
    if (!What)
      return true;
    Refused.erase(E);
    SourceLocation At = E->getExprLoc();
    Child = BinaryOperator::Create(S.Context, mark(What, At), E, BO_Comma,
                                   E->getType(), E->getValueKind(),
                                   E->getObjectKind(), At, {});
    return true;
  });
}
