//===- DeletedMembers.h - The target of a deleted member --------*- C++ -*-===//

#ifndef FERRY_PLUGIN_SEMA_DELETEDMEMBERS_H
#define FERRY_PLUGIN_SEMA_DELETEDMEMBERS_H

#include "clang/AST/DeclCXX.h"

namespace ferry {

/// Makes each deleted member of \p Class a host function, if it would otherwise
/// be preferred to a host overload. Call it whenever \p Class gets members.
void demoteDeletedMembers(const clang::CXXRecordDecl &Class);

} // namespace ferry

#endif // FERRY_PLUGIN_SEMA_DELETEDMEMBERS_H
