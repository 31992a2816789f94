//===- Session.h - The compiler's side of a session -------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_SESSION_H
#define FERRY_TOOLS_SESSION_SESSION_H

#include "ferry/session.h"
#include "tools/session/Input.h"
#include "tools/session/Program.h"
#include "tools/session/run/Setup.h"

namespace ferry::repl {

class DeviceCompiler;
class HostCompiler;
class MacroUses;

class Session final : public session {
public:
  Session(session_options Options, RunnerLink Runner);
  ~Session() override;
  llvm::Error start();

  outcome run(std::string_view Cell, bool Statements) override {
    return execute({Cell, Statements, 0, nullptr, nullptr});
  }
  result execute(const request &Given) override;
  std::vector<std::string> complete(std::string_view Before,
                                    size_t &Length) override;
  std::string inspect(std::string_view Text, size_t Offset) override;
  std::string device() const override { return Linked.describeDevice(); }

  /// Whether there is a command `%Name`.
  static bool isCommand(llvm::StringRef Name);

private:
  struct Command;
  static const Command Commands[];

  /// Adds the errors to the current cell's diagnostics, and makes it fail.
  void report(llvm::Error Failure);
  void restartIfEnded();
  void runCode(const Part &Code, bool ShowTime,
               std::optional<Repetition> Repeated);
  bool compile(const Part &Code, bool Repeated);
  bool generate(std::string &PassDiags);

  // These are in Commands.cpp.
  llvm::Error runCommand(const Part &Given);
  llvm::Error help(const Part &);
  llvm::Error undo(const Part &);
  llvm::Error time(const Part &);
  llvm::Error timeRepeatedly(const Part &);
  llvm::Error showKernel(const Part &);
  llvm::Error showHostIR(const Part &);
  llvm::Error reset(const Part &);
  llvm::Error load(const Part &);
  llvm::Error addPath(const Part &);

  session_options Options;
  Setup Chosen;
  Program Linked;
  std::unique_ptr<DeviceCompiler> Kernels;
  std::unique_ptr<HostCompiler> Host;
  /// The host's preprocessor owns it.
  MacroUses *Macros = nullptr;
  /// The cells that were numbered, the calls of execute(), and the parts that
  /// were parsed.
  unsigned Cells = 0, Calls = 0, Parts = 0;
  /// For each part that was kept, the call that it belongs to.
  std::vector<unsigned> KeptIn;
  bool Timing = false;

  /// Of the current cell.
  unsigned Number = 0;
  bool Statements = true, Undoable = true;
  result Result;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_SESSION_H
