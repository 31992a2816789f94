//===- HostCompiler.h - Host code for a cell --------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_HOSTCOMPILER_H
#define FERRY_TOOLS_SESSION_HOSTCOMPILER_H

#include "tools/session/Generator.h"
#include "tools/session/HostObject.h"
#include "tools/session/StoredIR.h"

namespace ferry::repl {

class HostCompiler {
public:
  HostCompiler(std::unique_ptr<Frontend> FE,
               std::unique_ptr<llvm::TargetMachine> BackEnd, Program &Linked)
      : FE(std::move(FE)), BackEnd(std::move(BackEnd)), Linked(Linked) {}

  Frontend &frontend() { return *FE; }

  /// Generates the cell. \returns the device's symbols that it needs, or
  /// nothing after an error.
  std::optional<std::vector<std::string>> start(llvm::LLVMContext &Context);
  /// Makes it launch the kernels of \p Image, if there is one, compiles it, and
  /// links both. \p CompleteImage is called just before that.
  /// \returns false once it has reported an error to its context or Clang.
  bool finish(const DeviceImage *Image,
              llvm::function_ref<llvm::Error()> CompleteImage);
  /// Must be called before the context goes.
  void drop() { Code = {}; }

  /// The last cell's IR, before it was optimized.
  std::string listing() const { return Last.text(); }

private:
  void addDefinitions(llvm::ArrayRef<clang::Decl *> Roots);
  bool generateCell(llvm::LLVMContext &Context);
  void noteWrapPoints();
  bool accessManagedIndirectly(CompiledCell &Cell);
  void importShadows(CompiledCell &Cell);
  llvm::Error link(CompiledCell Cell, const DeviceImage *Image,
                   llvm::function_ref<llvm::Error()> CompleteImage);

  std::unique_ptr<Frontend> FE;
  std::unique_ptr<llvm::TargetMachine> BackEnd;
  Program &Linked;
  unsigned Modules = 0;
  /// The first declaration of each thing that an earlier cell has emitted.
  llvm::DenseSet<const clang::Decl *> Emitted;

  std::vector<std::string> Managed;

  /// The kernels and variables that the current cell registers.
  std::vector<std::string> Registered;
  DeclSet ToEmit;
  llvm::SmallVector<clang::ValueDecl *> Kept;
  GeneratedCode Code;
  StoredIR Last;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_HOSTCOMPILER_H
