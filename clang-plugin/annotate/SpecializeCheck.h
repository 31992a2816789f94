//===- SpecializeCheck.h - What can be specialized --------------*- C++ -*-===//
//
// When the attribute's handler runs, an `auto` has not been deduced and a
// function does not have its __device__. So each use is checked at the end of
// the file. One in a template is checked again when a kernel reaches an
// instantiation.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_PLUGIN_ANNOTATE_SPECIALIZECHECK_H
#define FERRY_PLUGIN_ANNOTATE_SPECIALIZECHECK_H

#include "clang/AST/Decl.h"

namespace ferry {

constexpr const char *SpecializePlaces =
    "goes on a host variable, a member or a kernel parameter";

/// Whether \p D is marked [[ferry::specialize]]. If it must not be, this
/// reports an error and gives false.
bool checkSpecialized(const clang::ValueDecl &D);

/// Whether \p T has a marked member or capture within its own bytes.
bool hasSpecializedMember(clang::QualType T);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_SPECIALIZECHECK_H
