//===- HostDeviceScope.h - Let device code name host things -----*- C++ -*-===//

#ifndef FERRY_PLUGIN_SEMA_HOSTDEVICESCOPE_H
#define FERRY_PLUGIN_SEMA_HOSTDEVICESCOPE_H

#include "clang/AST/ASTContext.h"

namespace clang {
class Sema;
} // namespace clang

namespace ferry {

/// Makes Sema accept host variables and host functions in one function's body.
class HostDeviceScope {
public:
  HostDeviceScope() = default;
  HostDeviceScope(clang::Sema &S, clang::FunctionDecl &F);

  /// Changes the function's attributes and the language options. A new scope is
  /// paused, and only one scope may be active at a time.
  void resume();
  /// Undoes resume().
  void pause();
  /// Reports the function's deferred errors, except those that Ferry drops.
  void finish();

  /// Drops the deferred errors about things that Ferry makes work.
  static void dropDeferredDiags(clang::Sema &S);

private:
  clang::Sema *S = nullptr;
  clang::FunctionDecl *F = nullptr;
  bool Active = false;
  bool DeviceOnly = false;
  bool AlwaysEmitted = false;

  // What resume() has changed.
  llvm::SmallVector<clang::Attr *, 2> Added;
  clang::Attr *Kernel = nullptr;
  bool WasDevice = false, WasExcluding = false;
  decltype(clang::ASTContext::CUDADeviceVarODRUsedByHost) UsedByHost;
  decltype(clang::ASTContext::CUDAExternalDeviceDeclODRUsedByHost)
      ExternalUsedByHost;
};

} // namespace ferry

#endif // FERRY_PLUGIN_SEMA_HOSTDEVICESCOPE_H
