//===- HostCompiler.h - Host code for a cell --------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_HOSTCOMPILER_H
#define FERRY_TOOLS_SESSION_HOSTCOMPILER_H

#include "tools/session/Executor.h"
#include "tools/session/Generator.h"
#include "tools/session/StoredIR.h"

namespace ferry::repl {

class HostCompiler {
public:
  HostCompiler(std::unique_ptr<Frontend> FE, Executor &Runner, Device &Target)
      : FE(std::move(FE)), Runner(Runner), Target(Target) {}

  Frontend &frontend() { return *FE; }

  /// Generates the cell. \returns the device's symbols that it needs, or
  /// nothing after an error.
  std::optional<std::vector<std::string>> start(llvm::LLVMContext &Context);
  /// Makes it launch the kernels of \p Image, if there is one, and compiles it.
  /// \returns nothing once it has reported an error to its context or Clang.
  std::optional<Executor::Entries>
  finish(const DeviceImage *Image, llvm::function_ref<llvm::Error()> LastCheck);
  /// Must be called before the context goes.
  void drop() { Code = {}; }

  /// The last cell's IR, before it was optimized.
  std::string listing() const { return Last.text(); }

private:
  void addDefinitions(llvm::ArrayRef<clang::Decl *> Roots);
  bool generateCell(llvm::LLVMContext &Context);
  void noteWrapPoints();
  bool accessManagedIndirectly();

  std::unique_ptr<Frontend> FE;
  Executor &Runner;
  Device &Target;
  /// The first declaration of each thing that an earlier cell has emitted.
  llvm::DenseSet<const clang::Decl *> Emitted;

  std::vector<std::string> Managed;

  DeclSet ToEmit;
  llvm::SmallVector<clang::ValueDecl *> Kept;
  GeneratedCode Code;
  StoredIR Last;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_HOSTCOMPILER_H
