//===- Pragmas.h - Paths and libraries that a cell adds ---------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_PRAGMAS_H
#define FERRY_TOOLS_SESSION_PRAGMAS_H

#include "tools/session/Program.h"
#include "clang/Lex/Preprocessor.h"

namespace ferry::repl {

/// The absolute path of \p Folder, which must exist.
llvm::Expected<std::string> findFolder(llvm::StringRef Folder);
/// It is searched after those of -I, and before the system's.
void addIncludeFolder(clang::Preprocessor &PP, llvm::StringRef Folder);

/// Makes \p PP obey `#pragma cling add_include_path`, `add_library_path` and
/// `load`. Without \p Linked, it leaves libraries to the other side.
void handleClingPragmas(clang::Preprocessor &PP, Program *Linked);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_PRAGMAS_H
