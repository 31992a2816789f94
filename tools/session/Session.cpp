//===- Session.cpp - A cell's way through both sides ----------------------===//
//
// Both sides parse the cell. The host's code is generated first, and names the
// kernels that it needs; those are compiled; the host's code gets their
// manifest, and is compiled and linked; and only then is the cell kept, and
// run.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Session.h"

#include "llvm-passes/support/Diagnostics.h"
#include "tools/session/Completion.h"
#include "tools/session/DeviceCompiler.h"
#include "tools/session/HostAccesses.h"
#include "tools/session/HostCompiler.h"
#include "tools/session/Pragmas.h"
#include "tools/session/ReachedCode.h"
#include "tools/session/StaleNotes.h"
#include "tools/session/Supervisor.h"
#include "tools/session/run/Client.h"
#include "tools/session/run/Runner.h"
#include "clang/Basic/Stack.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/thread.h"

#include <chrono>
#include <sys/wait.h>

using namespace ferry;
using namespace ferry::repl;
using namespace llvm;

namespace {
/// Leaves out the loops of CUDA's own headers that were not unrolled, as Clang
/// does for system headers, and those that have no place to point to.
struct PassDiagnostics : DiagnosticWriter {
  PassDiagnostics(std::string &Text, StringRef Toolkit)
      : DiagnosticWriter(Text), Toolkit(Toolkit) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    const auto *Missed = dyn_cast<DiagnosticInfoOptimizationFailure>(&Info);
    return (Missed &&
            (!Missed->isLocationAvailable() ||
             StringRef(Missed->getAbsolutePath()).starts_with(Toolkit))) ||
           DiagnosticWriter::handleDiagnostics(Info);
  }
  StringRef Toolkit;
};
} // namespace

Session::Session(session_options Given, RunnerLink Runner)
    : Options(std::move(Given)), Linked(std::move(Runner), Options.isolated) {}
Session::~Session() = default;

Error Session::start() {
  clang::noteBottomOfStack();
  if (Error Failure = Setup::from(Options).moveInto(Chosen))
    return Failure;
  if (Error Failure = Linked.open())
    return Failure;
  auto Machine = describeHost();
  if (!Machine)
    return Machine.takeError();
  auto BackEnd = Machine->createTargetMachine();
  if (!BackEnd)
    return BackEnd.takeError();

  Chosen.ClangFlags.push_back("--offload-arch=sm_" +
                              std::to_string(Linked.architecture()));
  std::string DeviceProblem;
  llvm::thread DeviceStartup(
      std::optional<unsigned>(clang::DesiredStackSize), [&] {
        DeviceProblem =
            toString(DeviceCompiler::create(Chosen, Options.cache, Linked)
                         .moveInto(Kernels));
      });
  std::vector<std::string> Flags = Chosen.ClangFlags;
  Flags.emplace_back("--cuda-host-only");
  Expected<std::unique_ptr<Frontend>> Parser =
      Frontend::create(Flags, Options.cache);
  DeviceStartup.join();
  if (!Parser)
    return Parser.takeError();
  if (!Kernels)
    return createStringError(DeviceProblem);
  Host = std::make_unique<HostCompiler>(std::move(*Parser), std::move(*BackEnd),
                                        Linked);
  Macros = &MacroUses::watch(Host->frontend().sema().PP);
  handleClingPragmas(Host->frontend().sema().PP, &Linked);
  handleClingPragmas(Kernels->frontend().sema().PP, nullptr);

  for (const std::string &Folder : reverse(Chosen.LibraryFolders))
    Linked.addLibraryFolder(Folder);
  for (const std::string &Library : Chosen.WantedLibraries)
    if (Error Failure = Linked.loadLibrary(Library))
      return Failure;
  return Error::success();
}

bool Session::generate(std::string &PassDiags) {
  Kernels->indexSymbols();
  LLVMContext Context;
  Context.setDiscardValueNames(true);
  Context.setDiagnosticHandler(
      std::make_unique<PassDiagnostics>(PassDiags, Chosen.Tools.Root));
  scope_exit Drop([&] { Host->drop(); });
  std::optional<std::vector<std::string>> Symbols = Host->start(Context);
  std::optional<DeviceImage> Image;
  if (!Symbols ||
      (!Symbols->empty() && !(Image = Kernels->compile(*Symbols, Context))))
    return false;
  return Host->finish(Image ? &*Image : nullptr, [&] {
    return Image ? Kernels->awaitFatbin(*Image) : Error::success();
  });
}

bool Session::compile(const Part &Code, bool Repeated) {
  std::string Source = formatv("#line {} \"cell {}\"\n{}{}", Code.Line, Number,
                               std::string(Code.Column - 1, ' '), Code.Text);
  Frontend &OnHost = Host->frontend(), &OnDevice = Kernels->frontend();
  // Both parse even if one fails, so that they count their lambdas alike.
  bool Compiled = OnHost.parse(Source, ++Parts, Repeated);
  Compiled &= OnDevice.parse(Source, Parts, Repeated);
  std::string FromPasses;
  Compiled = Compiled && checkHostAccesses(OnHost) && generate(FromPasses);
  if (Compiled)
    FromPasses += noteStaleKernels(OnDevice.history()) +
                  noteStaleDeclarations(OnHost.history()) +
                  warnOfOldInstances(OnHost) +
                  warnOfUnset(OnHost, Linked.unsetVariables()) +
                  Macros->noteStale(OnHost.history());

  raw_string_ostream Out(Result.diagnostics);
  StringSet<> Shown;
  for (Frontend *FE : {&OnHost, &OnDevice}) {
    FE->takeDiagnostics()->printNew(Out, Shown);
    Compiled ? FE->commit() : FE->rollBack();
    FE->takeDiagnostics();
  }
  constexpr StringLiteral Root = "In file included from <session>:2:\n";
  for (size_t At; (At = Result.diagnostics.find(Root)) != std::string::npos;)
    Result.diagnostics.erase(At, Root.size());
  // The end of the input is in the main file, whose text is not the user's.
  static const Regex AtEnd(
      "<session>:[0-9]+:[0-9]+:([^\n]*\n)([ 0-9]+[|][^\n]*\n)*");
  while (AtEnd.match(Result.diagnostics))
    Result.diagnostics = AtEnd.sub(
        formatv("the end of cell {}:\\1", Number).str(), Result.diagnostics);
  Out << FromPasses;
  return Compiled;
}

void Session::runCode(const Part &Code, bool ShowTime,
                      std::optional<Repetition> Repeated) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point Start = Clock::now();
  Result.ok = compile(Code, Repeated.has_value());
  Clock::time_point Compiled = Clock::now();
  if (Result.ok) {
    Result.kept = true;
    KeptIn.push_back(Undoable || KeptIn.empty() ? Calls : KeptIn.back());
    report(Linked.run(Statements, Repeated, Result.diagnostics));
  }
  using Milliseconds = std::chrono::duration<double, std::milli>;
  if (ShowTime)
    Result.diagnostics +=
        formatv("compiled in {:f1} ms, ran in {:f1} ms\n",
                Milliseconds(Compiled - Start).count(),
                Milliseconds(Clock::now() - Compiled).count());
}

void Session::report(Error Failure) {
  handleAllErrors(std::move(Failure), [&](const ErrorInfoBase &Each) {
    Result.ok = false;
    Result.diagnostics += "error: " + Each.message() + "\n";
  });
}

void Session::restartIfEnded() {
  if (!Linked.ended())
    return;
  report(Linked.restart());
  Result.diagnostics += Program::RestartNote;
}

session::result Session::execute(const request &Given) {
  Client::current() = {Options.on_image, Given.on_value, Given.on_input};
  scope_exit Forget([] { Client::current() = {}; });
  ++Calls;
  Undoable = Given.undoable;
  Number = Given.number ? Given.number : Cells += hasCode(Given.cell);
  Statements = Given.statements;
  Result = {};
  std::vector<Part> All = splitCell(Given.cell);
  // A front end that ends when a cell calls exit() is spared the restart, and
  // the output of its initializers. So it is left to this cell.
  if (Linked.ended() && !All.empty())
    handleAllErrors(Linked.restart(), [&](const ErrorInfoBase &Each) {
      Result.diagnostics += "warning: " + Each.message() + "\n";
    });

  for (const Part &Each : All) {
    if (Each.Command.empty())
      runCode(Each, Timing, std::nullopt);
    else
      report(runCommand(Each));
    flushOutput();
    if (std::optional<int> Status = Linked.ended();
        Status && WIFEXITED(*Status)) {
      Result.exit_status = WEXITSTATUS(*Status);
      Result.diagnostics += Program::RestartNote;
      break;
    }
    restartIfEnded();
    if (!Result.ok)
      break;
  }
  return std::move(Result);
}

std::vector<std::string> Session::complete(std::string_view Before,
                                           size_t &Length) {
  return completeName(Host->frontend().sema(), Before, Length);
}

std::string Session::inspect(std::string_view Text, size_t Offset) {
  return inspectName(Host->frontend().sema(), Text, Offset);
}

std::unique_ptr<session> session::create(const session_options &Options,
                                         std::string &Error) {
  if (Options.isolated)
    return supervise(Options, Error);
  auto Made = std::make_unique<Session>(
      Options, [Local = std::make_shared<Runner>(Options)](
                   const Request &Asked) { return Local->handle(Asked); });
  Error = toString(Made->start());
  return Error.empty() ? std::move(Made) : nullptr;
}
