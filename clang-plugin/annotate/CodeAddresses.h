//===- CodeAddresses.h - Host code that has a counterpart -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_CODEADDRESSES_H
#define FERRY_PLUGIN_ANNOTATE_CODEADDRESSES_H

#include "clang-plugin/annotate/TypeDescriber.h"
#include "llvm-passes/Metadata.h"
#include "llvm/ADT/SetVector.h"

namespace llvm {
class GlobalValue;
} // namespace llvm

namespace ferry {

struct HostCode {
  /// On the device side: each host function, and what stands for it there.
  llvm::MapVector<const clang::FunctionDecl *, clang::FunctionDecl *> Functions;
  /// Each class, with a function whose symbol tells that of its virtual table.
  llvm::MapVector<const clang::CXXRecordDecl *, clang::FunctionDecl *> Classes;
  /// On the device side: those of the classes that a virtual call may reach.
  llvm::SetVector<clang::CXXMethodDecl *> Overriders;
  /// On the host side: what the manifests name.
  std::vector<format::CodeAddress> Wanted;

  bool empty() const { return Functions.empty() && Classes.empty(); }
  void addClass(const clang::CXXRecordDecl &Class);
  /// The declarations that the module must have for describeCode().
  void appendNeeded(llvm::SmallVectorImpl<clang::ValueDecl *> &Needed) const;
};

/// The global of each declaration that Clang has emitted, by the canonical one.
using EmittedDecls = llvm::DenseMap<const clang::Decl *, llvm::GlobalValue *>;

/// Makes the notes on \p Code for the side that \p M is for.
std::vector<CodeNote> describeCode(llvm::Module &M, const HostCode &Code,
                                   const EmittedDecls &Emitted,
                                   TypeDescriber &Types);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_CODEADDRESSES_H
