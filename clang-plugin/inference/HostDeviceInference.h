//===- HostDeviceInference.h - Implicit __host__ __device__ -----*- C++ -*-===//

#ifndef FERRY_PLUGIN_INFERENCE_HOSTDEVICEINFERENCE_H
#define FERRY_PLUGIN_INFERENCE_HOSTDEVICEINFERENCE_H

#include "clang-plugin/inference/DeviceCallGraph.h"

namespace clang {
class Sema;
} // namespace clang

namespace ferry {

/// Turns the host functions that device code mentions into device code.
class HostDeviceInference {
public:
  explicit HostDeviceInference(clang::Sema &S) : S(S) {}

  /// A DeviceCallGraph::Hook.
  bool prepare(FunctionUse &Found);

  /// Replaces what the device cannot run in \p Definition by a call of a
  /// function that has no body, and whose symbol says what was there.
  void markUnsupported(clang::FunctionDecl &Definition);

  /// Lets \p F into device code, and so into a virtual table.
  static void addHostDeviceAttrs(clang::FunctionDecl &F);

  /// The host functions, by definition.
  llvm::SetVector<const clang::FunctionDecl *> Inferred;
  /// What code generation has passed over, and must be shown again.
  llvm::SetVector<clang::FunctionDecl *> DeclsToEmit;

private:
  clang::FunctionDecl *deviceOverloadOf(clang::FunctionDecl &F);
  void markHostDevice(clang::FunctionDecl &Definition);
  clang::Expr *mark(const llvm::Twine &What, clang::SourceLocation At);

  clang::Sema &S;
  llvm::DenseMap<const clang::Decl *, clang::FunctionDecl *> DeviceOverloads;
};

} // namespace ferry

#endif // FERRY_PLUGIN_INFERENCE_HOSTDEVICEINFERENCE_H
