//===- PreambleCache.h - Precompile the start of a file ---------*- C++ -*-===//

#ifndef FERRY_PLUGIN_PREAMBLE_PREAMBLECACHE_H
#define FERRY_PLUGIN_PREAMBLE_PREAMBLECACHE_H

#include "clang-plugin/support/Options.h"
#include "clang/AST/ASTConsumer.h"

namespace clang {
class CompilerInstance;
class Sema;
} // namespace clang

namespace ferry {

/// The obstacle to caching a preamble whose compilation did not get far enough
/// to find any other.
constexpr llvm::StringLiteral HeadersDoNotCompile =
    "the headers do not compile";

/// How the rest of Ferry takes part in the compilation that builds a preamble.
struct PreambleHooks {
  /// Puts Ferry's consumers around the PCH writer. This is null where Ferry is
  /// loaded as a plugin, because Clang then adds them itself.
  std::unique_ptr<clang::ASTConsumer> (*AddConsumers)(
      clang::CompilerInstance &,
      std::unique_ptr<clang::ASTConsumer> Writer) = nullptr;
  /// Returns why Ferry's own state after the headers forbids caching them, or
  /// an empty string.
  llvm::StringRef (*FindObstacle)(clang::Sema &) = nullptr;
};

/// Makes \p CI load its prelude and its first includes precompiled, if it can.
/// Call this before changing any option of \p CI, since the options are part of
/// the cache's key.
/// \returns a consumer that must be added to \p CI, or null if nothing is
/// cached.
std::unique_ptr<clang::ASTConsumer>
usePreambleCache(clang::CompilerInstance &CI, const Options &Opts,
                 const PreambleHooks &Hooks);

} // namespace ferry

#endif // FERRY_PLUGIN_PREAMBLE_PREAMBLECACHE_H
