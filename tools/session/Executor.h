//===- Executor.h - Run host code in this process ---------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_EXECUTOR_H
#define FERRY_TOOLS_SESSION_EXECUTOR_H

#include "tools/session/Device.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

namespace ferry::repl {

class Executor {
public:
  /// \p Glue is the static part of libferry_rt.
  static llvm::Expected<std::unique_ptr<Executor>>
  create(llvm::StringRef Glue,
         llvm::ArrayRef<std::pair<const char *, void *>> Functions,
         bool OnSimulator);
  /// Runs the cells' destructors.
  ~Executor();

  bool defines(llvm::StringRef Symbol) const {
    return Defined.contains(Symbol);
  }
  llvm::Error define(llvm::StringRef Symbol, void *Address);

  struct Entries {
    /// Registers kernels and variables, and then runs the rest in order.
    void (*Register)(), (*Run)();
  };
  /// Compiles \p M, less what earlier cells define. After an error, none of it
  /// stays. \p LastCheck is called just before it is linked.
  llvm::Expected<Entries> add(llvm::Module &M,
                              llvm::function_ref<llvm::Error()> LastCheck);

private:
  Executor() = default;
  std::vector<std::string> share(llvm::Module &M);
  llvm::Error checkImports(const llvm::Module &M);

  std::unique_ptr<llvm::orc::LLJIT> Jit;
  std::unique_ptr<llvm::TargetMachine> BackEnd;
  llvm::StringSet<> Defined;
  unsigned Modules = 0;
  bool OnSimulator = false;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_EXECUTOR_H
