//===- PreambleCache.h - Precompile the start of a file ---------*- C++ -*-===//

#ifndef FERRY_PLUGIN_PREAMBLE_PREAMBLECACHE_H
#define FERRY_PLUGIN_PREAMBLE_PREAMBLECACHE_H

#include "clang-plugin/support/Options.h"
#include "clang/AST/ASTConsumer.h"

namespace clang {
class CompilerInstance;
} // namespace clang

namespace ferry {

/// Has \p CI load its prelude and its first includes precompiled, if it can.
/// Call this before changing its options. The consumer must be among those of
/// \p CI, unless it is null. In a session, Ferry is no plugin that Clang would
/// run by itself.
std::unique_ptr<clang::ASTConsumer>
usePreambleCache(clang::CompilerInstance &CI, const Options &Opts,
                 bool InSession = false);

} // namespace ferry

#endif // FERRY_PLUGIN_PREAMBLE_PREAMBLECACHE_H
