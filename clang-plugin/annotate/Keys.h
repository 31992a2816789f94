//===- Keys.h - Names that both compilations agree on -----------*- C++ -*-===//

#ifndef FERRY_PLUGIN_ANNOTATE_KEYS_H
#define FERRY_PLUGIN_ANNOTATE_KEYS_H

#include "clang/AST/ExprCXX.h"

namespace ferry {

/// The device compilation stores a key in the manifest, and the host
/// compilation looks for the entity that has the same. That of a temporary is
/// its symbol.
std::string keyOf(const clang::VarDecl &Variable);
std::string keyOf(const clang::FunctionDecl &F);
std::string keyOf(const clang::MaterializeTemporaryExpr &Temporary);
std::string keyOf(clang::ASTContext &Context, clang::QualType T);

/// Whether \p Key has no source position in it, and so is a plain symbol.
inline bool isSymbol(llvm::StringRef Key) { return !Key.contains('@'); }

/// False if the symbol of \p Temporary may be another one's.
bool hasUniqueKey(const clang::MaterializeTemporaryExpr &Temporary);

} // namespace ferry

#endif // FERRY_PLUGIN_ANNOTATE_KEYS_H
