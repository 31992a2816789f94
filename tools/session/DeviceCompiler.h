//===- DeviceCompiler.h - Device code for a cell ----------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_DEVICECOMPILER_H
#define FERRY_TOOLS_SESSION_DEVICECOMPILER_H

#include "tools/session/Device.h"
#include "tools/session/Generator.h"
#include "tools/session/StoredIR.h"
#include "llvm/Target/TargetMachine.h"

#include <future>

namespace ferry::repl {

class DeviceCompiler {
public:
  static llvm::Expected<std::unique_ptr<DeviceCompiler>>
  create(llvm::ArrayRef<std::string> Flags, llvm::StringRef Cache,
         const Device &Target, bool UsesHeap);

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

  /// Of the latest kernel of this name, or the latest of all.
  std::optional<std::string> listing(llvm::StringRef Kernel, bool AsPTX) const;

private:
  struct Listing {
    std::vector<std::string> Kernels;
    StoredIR IR;
    std::string PTX;
  };
  struct Assembled {
    std::string Fatbin, Problem;
  };
  explicit DeviceCompiler(const Device &Target) : Target(Target) {}
  GeneratedCode generateAnnotated(llvm::ArrayRef<clang::Decl *> Roots,
                                  llvm::LLVMContext &Context);

  llvm::Expected<std::string> assemble(llvm::StringRef PTX);

  const Device &Target;
  bool UsesHeap = false;
  std::unique_ptr<Frontend> FE;
  std::unique_ptr<llvm::TargetMachine> BackEnd;
  llvm::StringMap<clang::Decl *> BySymbol;
  std::vector<Listing> Listings;
  std::shared_future<Assembled> Assembling;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_DEVICECOMPILER_H
