//===- Program.h - The code that the runner has been given ------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_PROGRAM_H
#define FERRY_TOOLS_SESSION_PROGRAM_H

#include "tools/session/run/Requests.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace clang {
class VarDecl;
} // namespace clang

namespace ferry::repl {

/// A cell that is ready to be linked.
struct CompiledCell {
  LinkCell Code;
  /// The symbols that it adds for later cells.
  std::vector<std::string> Defines;
  struct Step {
    /// The variable that it initializes, if that is known, and its name in
    /// quotes.
    const clang::VarDecl *Variable;
    std::string Name;
    /// Where it stands in the cell.
    uint64_t Offset = 0;
    bool IsStatement = false;
    /// Whether it has failed, so that a restart leaves it out.
    bool Failed = false;
  };
  std::vector<Step> Steps;
};

/// The compiler's view of the runner. It keeps what it has sent, so that a
/// restart needs to compile nothing.
class Program {
public:
  static constexpr const char *RestartNote =
      "note: the session has started anew with its definitions; no statement "
      "was run again, so each variable has its first value\n";

  /// With \p Isolated, the runner has a process of its own.
  Program(RunnerLink Runner, bool Isolated)
      : Runner(std::move(Runner)), Isolated(Isolated) {}
  llvm::Error open();

  bool isSimulator() const { return GPU.empty(); }
  unsigned architecture() const { return Architecture; }
  std::string describeDevice() const;
  /// The numbers of the reply to ReadAttributes or FindSymbols.
  llvm::Expected<std::vector<int>> query(const Request &Asked);

  bool defines(llvm::StringRef Symbol) const {
    return Defined.contains(Symbol);
  }
  bool hasDeviceVariable(llvm::StringRef Symbol) const {
    return DeviceVariables.contains(Symbol);
  }

  /// It is searched before those that were added earlier.
  void addLibraryFolder(llvm::StringRef Folder);
  /// \p Library is a path, or a name as for -l.
  llvm::Error loadLibrary(llvm::StringRef Library);

  llvm::Error link(CompiledCell Cell);
  /// Runs the cell that was linked last. \p Notes gets the result of %timeit.
  llvm::Error run(bool Statements, std::optional<Repetition> Repeated,
                  std::string &Notes);
  /// The variables whose initializer has failed, or was not reached.
  llvm::DenseSet<const clang::VarDecl *> &unsetVariables() { return Unset; }
  /// If only a new process can do it, this leaves that to restart().
  llvm::Error resetDevice();

  /// The status of the runner's process, if it has ended. All else fails until
  /// restart() is called.
  std::optional<int> ended() const { return Ended; }
  /// Starts a new runner, and initializes each variable again. It fails if an
  /// initializer does, but all others take effect.
  llvm::Error restart();

private:
  Reply ask(const Request &Asked);
  llvm::Error replay(bool &Again);

  RunnerLink Runner;
  bool Isolated;
  std::string GPU;
  unsigned Architecture = 0;
  llvm::StringSet<> Defined, DeviceVariables;
  std::vector<std::string> LibraryFolders;
  std::vector<std::variant<LoadLibrary, CompiledCell>> History;
  std::optional<int> Ended;
  llvm::DenseSet<const clang::VarDecl *> Unset;
};

/// The error for a process that has ended with \p Status.
std::string explainEnd(int Status);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_PROGRAM_H
