//===- Setup.h - A session's flags, sorted by their use ---------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_SETUP_H
#define FERRY_TOOLS_SESSION_RUN_SETUP_H

#include "ferry/session.h"
#include "llvm-passes/nvvm/toolkit/Toolkit.h"

namespace ferry::repl {

struct Setup {
  static llvm::Expected<Setup> from(const session_options &Options);

  nvvm::Toolkit Tools;
  /// The folder of Ferry's own libraries.
  std::string Libraries;
  /// From -L and -l.
  std::vector<std::string> LibraryFolders, WantedLibraries;
  /// For Clang's driver, less the side and the architecture.
  std::vector<std::string> ClangFlags;
  bool UsesHeap = false, UsesLibNVVM = false;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_SETUP_H
