//===- DeviceCompiler.h - Device code for a cell ----------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_DEVICECOMPILER_H
#define FERRY_TOOLS_SESSION_DEVICECOMPILER_H

#include "tools/session/Generator.h"
#include "tools/session/Program.h"
#include "tools/session/StoredIR.h"
#include "tools/session/run/Setup.h"
#include "llvm/Target/TargetMachine.h"

#include <future>

namespace ferry::repl {

class DeviceCompiler {
public:
  static llvm::Expected<std::unique_ptr<DeviceCompiler>>
  create(const Setup &Chosen, llvm::StringRef Cache, const Program &Target);

  Frontend &frontend() { return *FE; }
  /// Learns the symbols of what has been parsed. Call it before each commit().
  void indexSymbols();

  /// Compiles the kernels and variables named \p Symbols, with all that they
  /// reach. \returns nothing once it has reported an error to \p Context or
  /// Clang.
  std::optional<DeviceImage> compile(llvm::ArrayRef<std::string> Symbols,
                                     llvm::LLVMContext &Context);

  /// The image's fatbin is made in the background, while the host's code is
  /// compiled.
  llvm::Error awaitFatbin(DeviceImage &Image);

  struct Listing {
    /// The symbols of the module's kernels.
    std::vector<std::string> Kernels;
    StoredIR IR;
    std::string PTX;
  };
  struct FoundKernels {
    const Listing *In;
    std::vector<std::string> Symbols;
  };
  /// The kernels of this name in the latest module that has one. An empty name
  /// stands for any.
  llvm::Expected<FoundKernels> findKernels(llvm::StringRef Name) const;

private:
  struct Assembled {
    std::string Fatbin, Problem;
  };
  DeviceCompiler(Setup Chosen, const Program &Target)
      : Chosen(std::move(Chosen)), Target(Target) {}
  GeneratedCode generateAnnotated(llvm::ArrayRef<clang::Decl *> Roots,
                                  llvm::LLVMContext &Context);
  format::BackEndOptions backEnd();
  std::optional<std::string> emitPTX(llvm::Module &M, StoredIR &Optimized,
                                     bool &Recurses);
  llvm::Expected<std::string> assemble(llvm::StringRef PTX);

  Setup Chosen;
  const Program &Target;
  std::unique_ptr<Frontend> FE;
  std::unique_ptr<llvm::TargetMachine> BackEnd;
  llvm::StringMap<clang::Decl *> BySymbol;
  std::vector<Listing> Listings;
  std::shared_future<Assembled> Assembling;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_DEVICECOMPILER_H
