//===- Executor.h - Run host code in this process ---------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_EXECUTOR_H
#define FERRY_TOOLS_SESSION_RUN_EXECUTOR_H

#include "tools/session/run/CudaCalls.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

namespace ferry::repl {

class Executor {
public:
  /// \p Glue is the static part of libferry_rt.
  static llvm::Expected<std::unique_ptr<Executor>>
  create(const std::string &Glue, Interposers Functions);
  /// Runs the cells' destructors.
  ~Executor();

  /// Whether a library or the session itself has \p Symbol.
  bool finds(const std::string &Symbol);
  /// Only the first call for a symbol counts.
  void define(llvm::StringRef Symbol, void *Address);

  using Table = void (*const *)();
  /// Links \p Object, and finds its array \p Symbol. After an error, none of it
  /// stays.
  llvm::Expected<Table> link(llvm::StringRef Object, llvm::StringRef Symbol);

private:
  Executor() = default;

  std::unique_ptr<llvm::orc::LLJIT> Jit;
  llvm::StringSet<> Defined;
};

/// This machine, for the code of cells.
llvm::Expected<llvm::orc::JITTargetMachineBuilder> describeHost();

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_EXECUTOR_H
