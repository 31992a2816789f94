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
  /// The invocation that compiles the source to PTX.
  std::shared_ptr<clang::CompilerInvocation> Frontend;
  /// The driver's ptxas options, translated for nvJitLink.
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

  /// Returns whether the command line has -E.
  bool onlyPreprocesses() const { return OnlyPreprocesses; }
  /// Returns the plugin's arguments in the host compilation.
  llvm::Expected<std::vector<std::string>> pluginArguments() const;
  /// Returns a command for each of \p Architectures or, if that is empty, for
  /// each --offload-arch.
  llvm::Expected<std::vector<DeviceCommand>>
  deviceCommands(llvm::ArrayRef<std::string> Architectures) const;

private:
  using JobVisitor = llvm::function_ref<void(
      std::shared_ptr<clang::CompilerInvocation>, const llvm::opt::ArgList &)>;
  llvm::Error forEachJob(llvm::ArrayRef<std::string> More,
                         JobVisitor Visit) const;

  std::string Input, HostTriple;
  /// The arguments, without the input and output files.
  std::vector<std::string> Words;
  std::vector<std::string> NamedArchitectures;
  bool OnlyPreprocesses = false;
};

/// Returns when the driver started, if it runs this process as one of several
/// jobs.
std::optional<llvm::sys::TimePoint<>> startOfParentDriver();

} // namespace ferry

#endif // FERRY_PLUGIN_DRIVER_DRIVERCOMMANDLINE_H
