//===- LauncherStatics.h - Static locals of host-only functions -*- C++ -*-===//

#ifndef FERRY_PLUGIN_INFERENCE_LAUNCHERSTATICS_H
#define FERRY_PLUGIN_INFERENCE_LAUNCHERSTATICS_H

#include "clang-plugin/inference/DeviceCallGraph.h"

namespace ferry {

/// The static locals that device code names, although only the host calls their
/// function.
class LauncherStatics {
public:
  /// Adds those that \p Graph reaches, and hides their functions' bodies from
  /// CodeGen.
  void hideBodies(const DeviceCallGraph &Graph);

  /// Must be called before Sema or a DeviceCallGraph sees the AST again.
  void restoreBodies();

  bool contains(const clang::VarDecl &Variable) const;

private:
  llvm::MapVector<clang::FunctionDecl *, llvm::SetVector<clang::VarDecl *>>
      ByOwner;
  llvm::SmallVector<std::pair<clang::FunctionDecl *, clang::Stmt *>> Hidden;
};

} // namespace ferry

#endif // FERRY_PLUGIN_INFERENCE_LAUNCHERSTATICS_H
