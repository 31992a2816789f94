//===- Markers.h - Ferry's attributes, as stored in the AST -----*- C++ -*-===//
//
// A plugin cannot define an attribute class, so Ferry stores each of its
// attributes as a string, called a marker, in a SwiftAttrAttr.
//
// Assumption: Clang copies a SwiftAttrAttr to template instantiations and keeps
// it in precompiled headers, and code generation ignores it. (It does not
// ignore `annotate`.)
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PLUGIN_SUPPORT_MARKERS_H
#define FERRY_PLUGIN_SUPPORT_MARKERS_H

#include "llvm-passes/Metadata.h"
#include "clang/Basic/SourceLocation.h"

namespace clang {
class Decl;
class FunctionDecl;
} // namespace clang

namespace ferry {

namespace marker {
constexpr llvm::StringLiteral WriteBack = "ferry::writeback";
constexpr llvm::StringLiteral Manual = "ferry::manual";
constexpr llvm::StringLiteral Specialize = "ferry::specialize";
constexpr llvm::StringLiteral ForceInline = "ferry::forceinline";
/// This one is followed by "always", "never" or a size limit.
constexpr llvm::StringLiteral InlinePolicy = "ferry::inline=";
/// Ferry has made this host function __host__ __device__.
constexpr llvm::StringLiteral Inferred = "ferry::host";
} // namespace marker

void addMarker(clang::Decl &D, llvm::StringRef Text,
               clang::SourceRange Range = {});

/// Returns whether this very declaration has the marker \p Text.
bool hasOwnMarker(const clang::Decl &D, llvm::StringRef Text);

/// Returns what follows \p Prefix in a marker on any redeclaration of \p D.
std::optional<llvm::StringRef> findMarker(const clang::Decl &D,
                                          llvm::StringRef Prefix);

/// Each of these queries looks at all redeclarations of its argument.
bool isWriteBack(const clang::Decl &D);
bool isManual(const clang::Decl &D);
bool isSpecialized(const clang::Decl &D);
/// The caller fills in InlineNote::Function.
std::optional<InlineNote> inliningOf(const clang::FunctionDecl &F);

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_MARKERS_H
