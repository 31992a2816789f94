//===- DeletedFunctions.cpp - The target of a deleted function ------------===//
//
// In device code any __host__ __device__ overload is preferred to a host one,
// even if it is deleted:
//
//   struct Ticket { Ticket(Ticket &&); };
//
// The implicit copy constructor of Ticket is deleted, and Clang takes it for
// __host__ __device__, as it does any `= delete` that names no target. A kernel
// that moves a Ticket would get that one. As a host function it competes with
// the move constructor by the rules of C++ alone. No valid call changes its
// meaning, because none has chosen a deleted function.
//
// Assumption: Sema reads the target of a candidate from its attributes at each
// call, and marks an implicit member deleted before it makes it visible.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/sema/DeletedFunctions.h"

#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;
using namespace ferry;

/// Whether Sema prefers \p F to a host function in device code.
static bool isPreferredOnDevice(const FunctionDecl &F) {
  return F.hasAttr<CUDADeviceAttr>() ||
         (!F.hasAttr<CUDAHostAttr>() && !F.isUserProvided());
}

static bool isCopyOrMove(const FunctionDecl &F) {
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&F))
    return Constructor->isCopyOrMoveConstructor();
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  return Method && (Method->isCopyAssignmentOperator() ||
                    Method->isMoveAssignmentOperator());
}

/// Whether \p Other could take over a call that \p Deleted is there to forbid.
/// A constructor from an unrelated type cannot stand in for a copy.
static bool mayReplace(const FunctionDecl &Other, const FunctionDecl &Deleted) {
  return !isCopyOrMove(Deleted) || isCopyOrMove(Other) ||
         (Other.getNumParams() &&
          Other.getParamDecl(0)->getType()->isDependentType());
}

/// Whether \p Deleted has a host overload among \p Neighbours, and no device
/// overload that would replace it.
template <class Range>
static bool hidesOnlyHostOverloads(const FunctionDecl &Deleted,
                                   Range Neighbours) {
  bool HasHostOverload = false;
  for (const Decl *D : Neighbours) {
    if (const auto *Using = dyn_cast<UsingShadowDecl>(D))
      D = Using->getTargetDecl();
    const FunctionDecl *Other = D->getAsFunction();
    if (!Other || Other->isDeleted() ||
        (Other->getDeclName() != Deleted.getDeclName() &&
         !(isa<CXXConstructorDecl>(Other) &&
           isa<CXXConstructorDecl>(Deleted))) ||
        Other->getMinRequiredArguments() > Deleted.getNumParams() ||
        Other->getNumParams() < Deleted.getMinRequiredArguments())
      continue;
    if (!isPreferredOnDevice(*Other))
      HasHostOverload = true;
    else if (mayReplace(*Other, Deleted))
      return false;
  }
  return HasHostOverload;
}

static void makeHostFunction(FunctionDecl &F) {
  F.dropAttr<CUDADeviceAttr>();
  if (!F.hasAttr<CUDAHostAttr>())
    F.addAttr(CUDAHostAttr::CreateImplicit(F.getASTContext()));
}

void DeletedFunctions::demoteMembers(const CXXRecordDecl &Class) {
  if (Class.isDependentContext() || Class.isInvalidDecl())
    return;
  for (Decl *D : Class.noload_decls())
    if (FunctionDecl *F = D->getAsFunction();
        F && F->isDeleted() && isPreferredOnDevice(*F) &&
        (F->hasAttr<CUDAHostAttr>() || !F->hasAttr<CUDADeviceAttr>()) &&
        hidesOnlyHostOverloads(*F, Class.decls()))
      makeHostFunction(*F);
}

/// A namespace may get a device overload later, so only a function that names
/// no target is demoted, which can be undone.
void DeletedFunctions::demoteOverloadsOf(const FunctionDecl &F) {
  if (F.isDeleted())
    Names.insert(F.getDeclName());
  if (!Names.contains(F.getDeclName()))
    return;
  DeclContextLookupResult Overloads =
      F.getDeclContext()->getRedeclContext()->lookup(F.getDeclName());
  for (NamedDecl *D : Overloads) {
    FunctionDecl *Deleted =
        isa<UsingShadowDecl>(D) ? nullptr : D->getAsFunction();
    if (!Deleted || !Deleted->isDeleted() ||
        Deleted->hasAttr<CUDADeviceAttr>() ||
        Deleted->hasAttr<CUDAGlobalAttr>())
      continue;
    const auto *Host = Deleted->getAttr<CUDAHostAttr>();
    if (hidesOnlyHostOverloads(*Deleted, Overloads))
      makeHostFunction(*Deleted);
    else if (Host && Host->isImplicit())
      Deleted->dropAttr<CUDAHostAttr>();
  }
}

void DeletedFunctions::added(const DeclContext &In, const Decl &D) {
  // Sema declares most implicit members only when something looks for them.
  if (isa<CXXMethodDecl>(D) && D.isImplicit())
    demoteMembers(cast<CXXRecordDecl>(In));
  if (!In.isFileContext() || D.isImplicit())
    return;
  if (const FunctionDecl *Previous = std::exchange(Last, D.getAsFunction()))
    demoteOverloadsOf(*Previous);
}
