//===- Diagnostics.h - Diagnostics, and the names in them -------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_DIAGNOSTICS_H
#define FERRY_PLUGIN_SUPPORT_DIAGNOSTICS_H

#include "runtime/format/Manifest.h"
#include "clang/AST/Decl.h"
#include "clang/Basic/Diagnostic.h"

namespace ferry {

void diagnose(clang::DiagnosticsEngine &Engine,
              clang::DiagnosticsEngine::Level Level, clang::SourceLocation At,
              const llvm::Twine &Message);
inline void error(clang::DiagnosticsEngine &Engine, clang::SourceLocation At,
                  const llvm::Twine &Message) {
  diagnose(Engine, clang::DiagnosticsEngine::Error, At, Message);
}
void note(const clang::Decl &About, const llvm::Twine &Message);

/// Returns the name in quotes, with its scopes and template arguments.
std::string quoted(const clang::NamedDecl &D);
std::string nameOf(const clang::NamedDecl &D);
format::FileLocation locationOf(const clang::Decl &D);

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_DIAGNOSTICS_H
