//===- DeletedMembers.cpp - The target of a deleted member ----------------===//
//
// In device code any __host__ __device__ overload is preferred to a host one,
// even if it is deleted:
//
//   struct Ticket { Ticket(Ticket &&); };
//
// The implicit copy constructor of Ticket is deleted, and Clang infers that it
// is __host__ __device__. A kernel that moves a Ticket would get that one. As a
// host function it competes with the move constructor by the rules of C++
// alone. No valid call changes its meaning, because none has chosen a deleted
// function.
//
// Assumption: Sema reads the target of a candidate from its attributes at each
// call, and marks an implicit member deleted before it makes it visible.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/sema/DeletedMembers.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;
using namespace ferry;

static bool isCopyOrMove(const CXXMethodDecl &Method) {
  const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Method);
  return Constructor ? Constructor->isCopyOrMoveConstructor()
                     : Method.isCopyAssignmentOperator() ||
                           Method.isMoveAssignmentOperator();
}

/// Whether \p Deleted has a host overload, and no device overload that would
/// take over the calls that it is there to forbid.
static bool hidesOnlyHostOverloads(const CXXMethodDecl &Deleted) {
  bool HasHostOverload = false;
  for (const Decl *D : Deleted.getParent()->decls()) {
    const auto *Other = dyn_cast_or_null<CXXMethodDecl>(D->getAsFunction());
    if (!Other || Other->isDeleted() ||
        Other->getDeclName() != Deleted.getDeclName())
      continue;
    // A constructor from another type is no rival of a copy constructor.
    if (isCopyOrMove(Deleted) && !isCopyOrMove(*Other) &&
        !isa<FunctionTemplateDecl>(D))
      continue;
    if (Other->getMinRequiredArguments() > Deleted.getNumParams() ||
        Other->getNumParams() < Deleted.getMinRequiredArguments())
      continue;
    if (isDeviceCode(*Other))
      return false;
    HasHostOverload = true;
  }
  return HasHostOverload;
}

void ferry::demoteDeletedMembers(const CXXRecordDecl &Class) {
  if (Class.isDependentContext() || Class.isInvalidDecl())
    return;
  for (Decl *D : Class.noload_decls())
    if (auto *Method = dyn_cast_or_null<CXXMethodDecl>(D->getAsFunction());
        Method && Method->isDeleted() && isDeviceCode(*Method) &&
        !isDeviceOnly(*Method) && hidesOnlyHostOverloads(*Method))
      Method->dropAttr<CUDADeviceAttr>();
}
