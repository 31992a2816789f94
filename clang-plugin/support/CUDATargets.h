//===- CUDATargets.h - Where Clang compiles a function ----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_CUDATARGETS_H
#define FERRY_PLUGIN_SUPPORT_CUDATARGETS_H

#include "clang/AST/Decl.h"

namespace ferry {

/// Whether stock Clang would compile \p F for the device.
bool isDeviceCode(const clang::FunctionDecl &F);
/// A kernel, or a __device__ function that is not also __host__.
bool isDeviceOnly(const clang::FunctionDecl &F);

/// Whether Clang emits \p F even if nothing uses it. It then sees no need to
/// defer an error.
bool isAlwaysEmitted(const clang::FunctionDecl &F);

/// Returns whether \p Variable is const and has no mutable part, so that the
/// device can have its own copy.
bool isImmutable(const clang::VarDecl &Variable);
bool isImmutable(const clang::ASTContext &Context, clang::QualType Type);

/// Whether the user has put \p Variable on the device.
bool isDeviceVariable(const clang::VarDecl &Variable);

/// The functions of the prelude that code generation calls by name.
llvm::SmallVector<clang::Decl *> findComplexHelpers(clang::ASTContext &Context);

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_CUDATARGETS_H
