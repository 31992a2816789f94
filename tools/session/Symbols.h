//===- Symbols.h - Which symbols outlive a module ---------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_SYMBOLS_H
#define FERRY_TOOLS_SESSION_SYMBOLS_H

#include "llvm/ADT/StringRef.h"

namespace ferry::repl {

/// Each side and each module numbers the unnamed types for itself, so such a
/// symbol means something else in any other.
inline bool hasUnnamedType(llvm::StringRef Symbol) {
  return Symbol.contains("$_");
}

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_SYMBOLS_H
