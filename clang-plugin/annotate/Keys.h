//===- Keys.h - Names that both compilations agree on -----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_KEYS_H
#define FERRY_PLUGIN_ANNOTATE_KEYS_H

#include "clang/AST/ExprCXX.h"

namespace ferry {

/// A key is a mangled name. The device compilation stores it in the manifest,
/// and the host compilation looks for the entity that has the same.
std::string keyOf(const clang::VarDecl &Variable);
std::string keyOf(const clang::MaterializeTemporaryExpr &Temporary);
std::string keyOf(clang::ASTContext &Context, clang::QualType T);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_KEYS_H
