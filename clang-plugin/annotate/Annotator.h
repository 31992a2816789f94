//===- Annotator.h - Write what the AST knows into the IR -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_ANNOTATOR_H
#define FERRY_PLUGIN_ANNOTATE_ANNOTATOR_H

#include "clang-plugin/annotate/CodeAddresses.h"
#include "clang-plugin/annotate/Temporaries.h"
#include "clang-plugin/annotate/TypeDescriber.h"
#include "clang-plugin/inference/LauncherStatics.h"
#include "clang-plugin/overlays/OverlayTable.h"
#include "llvm-passes/Metadata.h"
#include "llvm/ADT/SetVector.h"

namespace ferry {

/// What the plugin has found out by the end of the file.
struct Findings {
  /// Module and Manifests are final. The annotator fills in the rest.
  Annotations Notes;
  /// On the device side: the host functions that are compiled for it.
  llvm::SetVector<const clang::FunctionDecl *> Inferred;
  std::vector<OverlayUse> Overlays;
  LauncherStatics HostStatics;
  /// On the device side: false if no kernel of the file can reach host data.
  bool MayReadHostData = false;
  /// The temporaries with static storage that device code may refer to.
  llvm::SetVector<const Temporary *> Temporaries;
  /// On the host side: the variables that kernels read, and those that are
  /// marked [[ferry::writeback]].
  llvm::SetVector<clang::VarDecl *> Variables;
  /// On the host side: the function that lists the elements of each
  /// user-defined container, by the number of its type.
  llvm::MapVector<uint32_t, clang::FunctionDecl *> ContentsFunctions;
  /// The functions and classes whose host code a kernel may be pointed to.
  HostCode Code;
};

/// Annotates \p M, which Clang has generated with EmitDeclMetadata.
void annotate(llvm::Module &M, Findings &Found, TypeDescriber &Types);

/// Describes the arguments of \p Kernel. Only those that can lead to host data,
/// or that hold a closure, get a type. \p WithPointers adds all that hold a raw
/// pointer.
std::vector<format::Argument>
describeArguments(const clang::FunctionDecl &Kernel, TypeDescriber &Types,
                  bool WithPointers = false);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_ANNOTATOR_H
