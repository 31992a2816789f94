//===- WriteBackCheck.h - Late checks of [[ferry::writeback]] ---*- C++ -*-===//
//
// When the attribute's handler runs, a function does not have its __global__
// yet, and the container_traits of a parameter's class may still follow. So
// those two cases are checked at the end of the file. A reference does not have
// its initializer yet either.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PLUGIN_WRITEBACKCHECK_H
#define FERRY_PLUGIN_WRITEBACKCHECK_H

#include "clang-plugin/annotate/TypeDescriber.h"

namespace ferry {

constexpr const char *WriteBackPlaces =
    "goes on a variable, a member, a kernel, or a parameter that is a "
    "reference or a view";

/// Returns why [[ferry::writeback]] cannot go on \p D, or null if it can. \p D
/// is a function, or a parameter of class type.
const char *findWriteBackProblem(const clang::Decl &D, TypeDescriber &Types);

/// Passes the mark of \p Reference on to the variable that it is bound to.
/// Where that is a constant expression, Clang's code never mentions the
/// reference.
void markReferent(const clang::VarDecl &Reference);

} // namespace ferry

#endif // FERRY_PLUGIN_WRITEBACKCHECK_H
