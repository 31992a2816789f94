//===- HostDeviceScope.cpp - Let device code name host things -------------===//
//
// A device function must be able to call a host function, but only where stock
// Clang finds nothing else to call. Clang has just that rule for the device
// side of a __host__ __device__ function, under
// -fgpu-exclude-wrong-side-overloads: a host function is viable, loses to any
// other, and draws an error that is deferred. So while Sema is in the body of a
// device function, on either side, that is what it is made to see. Then the
// deferred errors are dropped.
//
// Assumptions:
//  - Sema reads the language options and the function's attributes each time
//    that it needs them, and caches neither.
//  - Sema defers the errors of a function whose body it believes was skipped.
//  - The first argument of err_ref_bad_target is the target of the callee.
//
//===----------------------------------------------------------------------===//

#include "clang-plugin/sema/HostDeviceScope.h"

#include "clang-plugin/support/CUDATargets.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/Sema.h"

using namespace clang;
using namespace ferry;

static bool isSupportedByFerry(const PartialDiagnostic &Error) {
  switch (Error.getDiagID()) {
  case diag::err_ref_bad_target:
    return Error.getStorage()->DiagArgumentsVal[0] ==
           static_cast<uint64_t>(CUDAFunctionTarget::Host);
  case diag::err_capture_bad_target:
  case diag::warn_maybe_capture_bad_target_this_ptr:
  case diag::err_cuda_device_exceptions:
    return true;
  default:
    return false;
  }
}

static void dropSupportedDiags(Sema &S,
                               std::vector<PartialDiagnosticAt> &Deferred) {
  std::vector<PartialDiagnosticAt> Remaining;
  bool Dropping = false;
  for (const PartialDiagnosticAt &Each : Deferred) {
    if (!S.Diags.getDiagnosticIDs()->isNote(Each.second.getDiagID()))
      Dropping = isSupportedByFerry(Each.second);
    if (!Dropping)
      Remaining.push_back(Each);
  }
  Deferred = std::move(Remaining);
}

void HostDeviceScope::dropDeferredDiags(Sema &S) {
  for (auto &[Function, Deferred] : S.DeviceDeferredDiags)
    dropSupportedDiags(S, Deferred);
}

HostDeviceScope::HostDeviceScope(Sema &S, FunctionDecl &F) : S(&S), F(&F) {
  DeviceOnly = isDeviceOnly(F);
  AlwaysEmitted =
      (DeviceOnly || (isDeviceCode(F) && S.getLangOpts().CUDAIsDevice)) &&
      isAlwaysEmitted(F);
  // A skipped body counts as a definition, so without this Sema would report a
  // redefinition when it starts to instantiate the real one.
  if (AlwaysEmitted && !F.doesThisDeclarationHaveABody())
    F.setWillHaveBody();
}

void HostDeviceScope::resume() {
  if (std::exchange(Active, true))
    return;
  // Clang defers the errors of a function whose body it believes was skipped.
  if (AlwaysEmitted)
    F->setHasSkippedBody();
  if (!DeviceOnly)
    return;

  auto &Language = const_cast<LangOptions &>(S->getLangOpts());
  WasDevice = Language.CUDAIsDevice;
  WasExcluding = Language.GPUExcludeWrongSideOverloads;
  Language.CUDAIsDevice = Language.GPUExcludeWrongSideOverloads = true;
  // Sema now takes this body for host code too, and would record the device
  // variables that it names as used by the host. That record is discarded.
  // Assumption: Sema records such uses only in these two sets.
  UsedByHost = std::exchange(S->Context.CUDADeviceVarODRUsedByHost, {});
  ExternalUsedByHost =
      std::exchange(S->Context.CUDAExternalDeviceDeclODRUsedByHost, {});

  if (Added.empty())
    Added = {CUDAHostAttr::Create(S->Context),
             CUDADeviceAttr::Create(S->Context)};
  Kernel = F->getAttr<CUDAGlobalAttr>();
  F->getAttrs().insert(F->getAttrs().begin(), Added.begin(), Added.end());
  F->dropAttr<CUDAGlobalAttr>();
}

void HostDeviceScope::pause() {
  if (!std::exchange(Active, false))
    return;
  if (AlwaysEmitted)
    F->setHasSkippedBody(false);
  if (!DeviceOnly)
    return;

  if (Kernel)
    F->addAttr(Kernel);
  llvm::erase_if(F->getAttrs(),
                 [&](Attr *A) { return llvm::is_contained(Added, A); });

  S->Context.CUDADeviceVarODRUsedByHost = std::move(UsedByHost);
  S->Context.CUDAExternalDeviceDeclODRUsedByHost =
      std::move(ExternalUsedByHost);
  auto &Language = const_cast<LangOptions &>(S->getLangOpts());
  assert(Language.CUDAIsDevice && Language.GPUExcludeWrongSideOverloads &&
         "the language options were changed while the scope was active");
  Language.CUDAIsDevice = WasDevice;
  Language.GPUExcludeWrongSideOverloads = WasExcluding;
}

void HostDeviceScope::finish() {
  assert(!Active && "the scope must be paused first");
  if (!DeviceOnly && !AlwaysEmitted)
    return;
  // Clang leaves this out for a body that it believes was skipped.
  if (AlwaysEmitted && !F->isDefaulted() && !F->isInvalidDecl())
    S->DiagnoseUnusedParameters(F->parameters());

  auto Found = S->DeviceDeferredDiags.find(F);
  if (Found == S->DeviceDeferredDiags.end())
    return;
  std::vector<PartialDiagnosticAt> Deferred = std::move(Found->second);
  S->DeviceDeferredDiags.erase(Found);
  if (!S->getLangOpts().CUDAIsDevice)
    return;
  dropSupportedDiags(*S, Deferred);
  for (const auto &[At, Error] : Deferred)
    Error.Emit(S->Diags.Report(At, Error.getDiagID()));
}
