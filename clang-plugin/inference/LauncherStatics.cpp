//===- LauncherStatics.cpp - Static locals of host-only functions ---------===//
//
// When device code names a static local, CodeGen asks for its function too, so
// that something initializes the variable:
//
//   struct Solver {
//     void step() {
//       static std::vector<int> table = load();
//       call<<<1, 1>>>([] { return table[0]; });
//     }
//   };
//
// For a lambda or a function that is defined in its class, that generates the
// whole body for the device, launch and all. So CodeGen is shown a body that
// defines only the constants. The other static locals stay the host's.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/inference/LauncherStatics.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"

using namespace clang;
using namespace ferry;

/// Clang takes every lambda for device code, whether or not a kernel calls it.
static bool isHostOnly(FunctionDecl &F, const DeviceCallGraph &Graph) {
  const auto *Device = F.getAttr<CUDADeviceAttr>();
  return !Graph.Functions.contains(&F) &&
         (!isDeviceCode(F) ||
          (isLambdaCallOperator(&F) && Device && Device->isImplicit()));
}

/// A constructor or destructor gets no body at all, because CodeGen would add
/// the code for its members.
static Stmt *makeBody(FunctionDecl &Owner, ArrayRef<VarDecl *> Statics) {
  if (isa<CXXConstructorDecl, CXXDestructorDecl>(Owner))
    return nullptr;
  ASTContext &Context = Owner.getASTContext();
  SmallVector<Stmt *> Constants;
  for (VarDecl *Local : Statics)
    if (isImmutable(*Local) && Local->hasInit() &&
        Local->hasConstantInitialization() && !Local->needsDestruction(Context))
      Constants.push_back(new (Context) DeclStmt(
          DeclGroupRef(Local), Local->getBeginLoc(), Local->getEndLoc()));
  return CompoundStmt::Create(Context, Constants, FPOptionsOverride(),
                              Owner.getBody()->getBeginLoc(),
                              Owner.getBody()->getEndLoc());
}

void LauncherStatics::hideBodies(const DeviceCallGraph &Graph) {
  assert(Hidden.empty() && "the graph has seen bodies that are not real");
  for (VarDecl *Variable : Graph.Variables)
    if (auto *Owner = dyn_cast<FunctionDecl>(Variable->getDeclContext());
        Owner && Variable->isStaticLocal() && !isDeviceVariable(*Variable))
      ByOwner[Owner].insert(Variable);
  ByOwner.remove_if(
      [&](const auto &Each) { return !isHostOnly(*Each.first, Graph); });
  for (auto &[Owner, Statics] : ByOwner) {
    if (!isa<CXXRecordDecl>(Owner->getLexicalDeclContext()) ||
        !Owner->doesThisDeclarationHaveABody())
      continue;
    Hidden.emplace_back(Owner, Owner->getBody());
    Owner->setBody(makeBody(*Owner, Statics.getArrayRef()));
  }
}

void LauncherStatics::restoreBodies() {
  for (auto [Owner, Body] : std::exchange(Hidden, {}))
    Owner->setBody(Body);
}

bool LauncherStatics::contains(const VarDecl &Variable) const {
  const auto *Owner = dyn_cast<FunctionDecl>(Variable.getDeclContext());
  return Owner && ByOwner.contains(const_cast<FunctionDecl *>(Owner));
}
