//===- HostCode.h - Host functions and classes for the device ---*- C++ -*-===//

#ifndef FERRY_PLUGIN_INFERENCE_HOSTCODE_H
#define FERRY_PLUGIN_INFERENCE_HOSTCODE_H

#include "runtime/format/Manifest.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace ferry {

/// Assumption: only the mangler of the code generator knows the number that it
/// has given a local or unnamed class, and a plugin cannot ask it. So it is
/// made to declare `void ferry_class(Class *)`, whose symbol ends with the name
/// of the class.
constexpr llvm::StringLiteral ClassMarkerName = "ferry_class";
constexpr llvm::StringLiteral ClassMarkerPrefix = "_Z11ferry_classP";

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

} // namespace ferry

#endif // FERRY_PLUGIN_INFERENCE_HOSTCODE_H
