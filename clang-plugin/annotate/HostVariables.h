//===- HostVariables.h - One variable, seen from both sides -----*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_HOSTVARIABLES_H
#define FERRY_PLUGIN_ANNOTATE_HOSTVARIABLES_H

#include "clang-plugin/annotate/Temporaries.h"
#include "clang-plugin/annotate/TypeDescriber.h"

namespace ferry {

/// Describes \p Variable so that the other side can find it.
format::Variable describeVariable(const clang::VarDecl &Variable,
                                  TypeDescriber &Types);
format::Variable describeTemporary(const Temporary &Object,
                                   TypeDescriber &Types);

/// On the host side, at the end of the file: finds the variables that the
/// device side described, and instantiates those that only it has used. What
/// cannot be found is left out. A temporary is added to \p Temporaries, and its
/// variable to the result.
llvm::SmallVector<clang::VarDecl *>
findVariables(clang::Sema &S, llvm::ArrayRef<format::Variable> Wanted,
              llvm::SetVector<const Temporary *> &Temporaries);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_HOSTVARIABLES_H
