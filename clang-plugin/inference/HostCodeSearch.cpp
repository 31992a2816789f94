//===- HostCodeSearch.cpp - The host code that kernels may meet -----------===//
//
// Which function a pointer from the host leads to is known only at the launch.
// So each that could be meant is compiled for the device:
//
// - for a call through a pointer, the functions of that type whose address is
//   taken;
// - for a virtual call, the overriders in each class that derives from the
//   function's own.
//
// These may make such calls themselves, so the search iterates. Finding too
// much costs only time. The passes drop what no kernel can get to, and what
// cannot run on a device fails only the launch that meets it.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/inference/HostCodeSearch.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang-plugin/support/DeclWalk.h"
#include "clang-plugin/support/EvaluatedStmts.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

bool ferry::holdsCodeAddress(QualType Written) {
  const Type *T = Written.getCanonicalType()->getBaseElementTypeUnsafe();
  const CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return T->isFunctionPointerType() || T->isFunctionReferenceType() ||
           T->isMemberFunctionPointerType();
  return Class->isDynamicClass() ||
         llvm::any_of(Class->fields(),
                      [](const FieldDecl *Member) {
                        return holdsCodeAddress(Member->getType());
                      }) ||
         llvm::any_of(Class->bases(), [](const CXXBaseSpecifier &Base) {
           return holdsCodeAddress(Base.getType());
         });
}

namespace {

using FunctionSet = llvm::SetVector<FunctionDecl *>;

/// Adds each function that \p Code names other than to call it.
template <class Root> void findAddressesTaken(Root &&Code, FunctionSet &Taken) {
  llvm::SmallPtrSet<const Stmt *, 16> Callees;
  forEachEvaluatedStmt(Code, [&](Stmt *&S) {
    if (auto *Call = dyn_cast<CallExpr>(S))
      Callees.insert(Call->getCallee()->IgnoreParenImpCasts());
    ValueDecl *Named = nullptr;
    if (auto *Name = dyn_cast<DeclRefExpr>(S))
      Named = Name->getDecl();
    else if (auto *Member = dyn_cast<MemberExpr>(S))
      Named = Member->getMemberDecl();
    if (auto *F = dyn_cast_or_null<FunctionDecl>(Named);
        F && !Callees.contains(S) && !isDeviceOnly(*F) && !F->isVariadic() &&
        !F->isConsteval())
      Taken.insert(F->getCanonicalDecl());
    return true;
  });
}

class HostCodeSearch {
public:
  HostCodeSearch(Sema &S, DeviceCallGraph &Graph, bool OtherFiles,
                 HostCode &Code)
      : S(S), Graph(Graph), OtherFiles(OtherFiles), Code(Code) {}
  void run();

private:
  void consider(Decl &D);
  bool isCalled(const FunctionDecl &F) const;
  bool isDispatched(const CXXRecordDecl &Class) const;
  bool addFunction(FunctionDecl &F);

  Sema &S;
  DeviceCallGraph &Graph;
  bool OtherFiles;
  HostCode &Code;
  FunctionSet Functions;
  llvm::SetVector<const CXXRecordDecl *> Classes;
  llvm::DenseSet<const Decl *> Added;
};

} // namespace

void HostCodeSearch::consider(Decl &D) {
  if (D.isInvalidDecl() || D.isTemplated())
    return;
  if (auto *F = dyn_cast<FunctionDecl>(&D);
      F && F->doesThisDeclarationHaveABody() && !isDeviceOnly(*F)) {
    if (F->isUsed() || isAlwaysEmitted(*F))
      findAddressesTaken(*F, Functions);
    if (OtherFiles && F->isExternallyVisible() && !F->isMain() &&
        !F->isVariadic() && !F->isConsteval() && !isa<CXXMethodDecl>(F) &&
        !F->isTemplateInstantiation() &&
        !S.SourceMgr.isInSystemHeader(F->getLocation()))
      Functions.insert(F->getCanonicalDecl());
  } else if (auto *Variable = dyn_cast<VarDecl>(&D)) {
    if (Variable->isFileVarDecl() && Variable->hasInit() &&
        !isDeviceVariable(*Variable))
      findAddressesTaken(static_cast<Stmt *>(Variable->getInit()), Functions);
  } else if (auto *Class = dyn_cast<CXXRecordDecl>(&D);
             Class && Class->isThisDeclarationADefinition() &&
             Class->isDynamicClass()) {
    // Assumption: only then has Sema instantiated its overriders.
    if (!Class->getTemplateInstantiationPattern() ||
        S.VTablesUsed.contains(Class->getCanonicalDecl()))
      Classes.insert(Class);
  }
}

bool HostCodeSearch::isCalled(const FunctionDecl &F) const {
  return llvm::any_of(Graph.CalledThroughPointer, [&](QualType T) {
    return S.Context.hasSameFunctionTypeIgnoringExceptionSpec(T, F.getType());
  });
}

bool HostCodeSearch::isDispatched(const CXXRecordDecl &Class) const {
  auto IsOther = [&](const CXXRecordDecl *Each) {
    return !Graph.Dispatched.contains(Each->getCanonicalDecl());
  };
  return !IsOther(&Class) || !Class.forallBases(IsOther);
}

/// \returns whether \p F is new.
bool HostCodeSearch::addFunction(FunctionDecl &F) {
  if (!Added.insert(&F).second)
    return false;
  FunctionDecl *OnDevice = Graph.addHostFunction(*F.getMostRecentDecl());
  // A pointer to a virtual function is an offset, which both sides share.
  if (const auto *Method = dyn_cast<CXXMethodDecl>(&F);
      !Method || !Method->isVirtual())
    Code.Functions[&F] = OnDevice;
  return true;
}

void HostCodeSearch::run() {
  size_t Scanned = 0;
  bool Searched = false;
  for (bool Grew = true; std::exchange(Grew, false); Graph.run()) {
    // A kernel may compare these with a pointer from the host, or store them.
    FunctionSet OnDevice;
    for (; OtherFiles && Scanned < Graph.Functions.size(); ++Scanned)
      findAddressesTaken(*(Graph.Functions.begin() + Scanned)->first, OnDevice);
    for (FunctionDecl *F : OnDevice)
      Grew |= addFunction(*F);

    if (Graph.Dispatched.empty() && Graph.CalledThroughPointer.empty())
      continue;
    if (!std::exchange(Searched, true))
      forEachDecl(*S.Context.getTranslationUnitDecl(), /*Load=*/true,
                  [&](Decl &D) { consider(D); });
    for (FunctionDecl *F : Functions)
      Grew |= isCalled(*F) && addFunction(*F);
    for (const CXXRecordDecl *Class : Classes) {
      if (!isDispatched(*Class) || !Added.insert(Class).second)
        continue;
      Code.addClass(*Class);
      Graph.addHostClass(*Class);
      Grew = true;
    }
  }
  // A kernel may construct one of these in host memory.
  for (const CXXRecordDecl *Class : Graph.Constructed)
    if (OtherFiles)
      Code.addClass(*Class);
  if (Code.Classes.empty())
    return;
  for (CXXMethodDecl *Overrider : Graph.Overriders)
    if (!isa<CXXDestructorDecl>(Overrider))
      Code.Overriders.insert(Overrider->getMostRecentDecl());
}

void ferry::findHostCode(Sema &S, DeviceCallGraph &Graph, bool OtherFiles,
                         HostCode &Code) {
  HostCodeSearch(S, Graph, OtherFiles, Code).run();
}
