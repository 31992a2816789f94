//===- CastTargets.h - The classes that device code casts to ----*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_CASTTARGETS_H
#define FERRY_PLUGIN_ANNOTATE_CASTTARGETS_H

#include "clang-plugin/annotate/TypeDescriber.h"

namespace ferry {

/// On the device side: describes each class that \p Definition casts a pointer
/// or a reference to, with a Type::Key.
void describeCastTargets(clang::FunctionDecl &Definition, TypeDescriber &Types);

/// The class, if all that \p F does is to return a cast to it.
const clang::RecordDecl *returnedCastTarget(const clang::FunctionDecl &F);

/// On the host side: finds the classes that the device side has described as
/// \p Wanted, and describes them too. What cannot be found is left out.
llvm::SmallVector<const clang::RecordDecl *>
findCastTargets(clang::Sema &S, llvm::ArrayRef<format::Type> Wanted,
                TypeDescriber &Types);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_CASTTARGETS_H
