//===- Characters.h - Step over UTF-8 text ----------------------*- C++ -*-===//
//
// A character is what the user sees as one: a code point and the combining
// marks after it. A byte that is not UTF-8 is a character of its own. None of
// this depends on the locale, which is often unset in a container.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_TOOLS_FERRY_REPL_CHARACTERS_H
#define FERRY_TOOLS_FERRY_REPL_CHARACTERS_H

#include "llvm/ADT/StringRef.h"

namespace ferry::prompt {

/// The first character of \p Text. It is empty only if the text is.
llvm::StringRef firstCharacter(llvm::StringRef Text);
/// The last character of \p Text. It is empty only if the text is.
llvm::StringRef lastCharacter(llvm::StringRef Text);
/// The columns that \p Character takes, or zero if it cannot be printed.
unsigned columnsOf(llvm::StringRef Character);

} // namespace ferry::prompt

#endif // FERRY_TOOLS_FERRY_REPL_CHARACTERS_H
