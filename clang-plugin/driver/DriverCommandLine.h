//===- DriverCommandLine.h - What the driver was asked to do ----*- C++ -*-===//

#ifndef FERRY_PLUGIN_DRIVER_DRIVERCOMMANDLINE_H
#define FERRY_PLUGIN_DRIVER_DRIVERCOMMANDLINE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace clang {
class CompilerInvocation;
} // namespace clang
namespace llvm::opt {
class ArgList;
} // namespace llvm::opt

namespace ferry {

struct DeviceCommand {
  std::string Architecture;
  /// Writes PTX.
  std::shared_ptr<clang::CompilerInvocation> Frontend;
  /// For nvJitLink, in the place of those for ptxas.
  std::vector<std::string> AssemblerOptions;
  bool KeepPTX = false;
  /// An option for a program that only the driver runs, if there is one.
  std::string NeedsDriver;
};

/// The driver's command line, for one of its inputs.
class DriverCommandLine {
public:
  static llvm::Expected<DriverCommandLine> read(llvm::StringRef Input,
                                                llvm::StringRef HostTriple);

  /// Whether it has -E.
  bool onlyPreprocesses() const { return OnlyPreprocesses; }
  /// What it gives Ferry on the host side.
  llvm::Expected<std::vector<std::string>> pluginArguments() const;
  /// One for each of \p Architectures. If that is empty, the line chooses.
  llvm::Expected<std::vector<DeviceCommand>>
  deviceCommands(llvm::ArrayRef<std::string> Architectures) const;

private:
  using JobVisitor = llvm::function_ref<void(
      std::shared_ptr<clang::CompilerInvocation>, const llvm::opt::ArgList &)>;
  llvm::Error forEachJob(llvm::ArrayRef<std::string> More,
                         JobVisitor Visit) const;

  std::string Input, HostTriple;
  /// Without inputs and outputs.
  std::vector<std::string> Words;
  std::vector<std::string> NamedArchitectures;
  bool OnlyPreprocesses = false;
};

/// When the driver started, if this process is one of several jobs of its.
std::optional<llvm::sys::TimePoint<>> startOfParentDriver();

} // namespace ferry

#endif // FERRY_PLUGIN_DRIVER_DRIVERCOMMANDLINE_H
