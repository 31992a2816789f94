//===- DeclWalk.h - Find declarations anywhere in a file --------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SUPPORT_DECLWALK_H
#define FERRY_PLUGIN_SUPPORT_DECLWALK_H

#include "clang/AST/DeclBase.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace ferry {

/// Visits \p D and all the declarations in it, also those in function bodies
/// and in specializations of templates. It does not go into a template itself.
/// Declarations that are still in a precompiled header are loaded only with
/// \p Load, which takes longer than most files do.
void forEachDecl(clang::Decl &D, bool Load,
                 llvm::function_ref<void(clang::Decl &)> Visit);

} // namespace ferry

#endif // FERRY_PLUGIN_SUPPORT_DECLWALK_H
