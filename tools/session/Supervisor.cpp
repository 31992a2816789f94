//===- Supervisor.cpp - A session in child processes ----------------------===//
//
// After a kernel's fault, NVIDIA's driver gives the process no new context. So
// the cells run in one child, the runner, and are compiled in another. This
// process never touches CUDA. It passes messages between the two, and forks a
// new runner when the compiler next needs one.
//
// If the compiler itself crashes or is interrupted, both are replaced, and the
// cells are compiled again from their source.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Supervisor.h"

#include "tools/session/Archive.h"
#include "tools/session/ChildProcess.h"
#include "tools/session/Input.h"
#include "tools/session/Session.h"
#include "tools/session/run/Client.h"
#include "tools/session/run/Runner.h"

#include <csignal>
#include <sys/mman.h>

using namespace ferry;
using namespace ferry::repl;
using llvm::StringRef;

namespace {

struct Cell {
  std::string Text;
  bool Statements;
  unsigned Number;
  bool Undoable;
  auto fields() { return std::tie(Text, Statements, Number, Undoable); }
};
struct Outcome : session::result {
  auto fields() { return std::tie(ok, diagnostics, kept, exit_status); }
};
/// The text and the offset to inspect, or the completions and their length.
struct Words {
  std::vector<std::string> Texts;
  size_t Number;
  auto fields() { return std::tie(Texts, Number); }
};

/// This is in memory that the runner shares, so that it outlives a crash.
struct RunnerState {
  std::atomic<unsigned> Step;
  bool WantsValue, GivesInput;
};

/// While this lives, an interrupt does \p Action.
struct OnInterrupt {
  explicit OnInterrupt(sighandler_t Action)
      : Before(std::signal(SIGINT, Action)) {}
  ~OnInterrupt() { std::signal(SIGINT, Before); }
  sighandler_t Before;
};

void serveAsRunner(const session_options &Options, RunnerState &State,
                   const Channel &Parent) {
  Runner Local(Options, &State.Step);
  auto Pass = [&](Message::Kind What) {
    return [&, What](std::string_view Bytes = "") {
      return Parent.ask({What, std::string(Bytes)}).Bytes;
    };
  };
  for (Message Asked; (Asked = Parent.receive()).What != Message::Closed;) {
    Client &Callbacks = Client::current() = {};
    if (Options.on_image)
      Callbacks.OnImage = Pass(Message::Image);
    if (State.WantsValue)
      Callbacks.OnValue = Pass(Message::Value);
    if (State.GivesInput)
      Callbacks.OnInput = Pass(Message::Input);
    Reply Answer;
    {
      OnInterrupt End(SIG_DFL);
      Answer = Local.handle(Archive::read<Request>(Asked.Bytes));
    }
    Parent.send({Message::Answer, Archive::write(Answer)});
  }
  Client::current() = {};
}

void serveAsCompiler(const session_options &Options, const Channel &Parent) {
  Session Compiler(Options, [&](const Request &Asked) {
    OnInterrupt LeaveToRunner(SIG_IGN);
    Message Answer = Parent.ask({Message::ForRunner, Archive::write(Asked)});
    if (Answer.What == Message::Closed)
      std::_Exit(1);
    return Archive::read<Reply>(Answer.Bytes);
  });
  Outcome Greeting;
  Greeting.diagnostics = toString(Compiler.start());
  if ((Greeting.ok = Greeting.diagnostics.empty()))
    Greeting.diagnostics = Compiler.device();
  Parent.send({Message::Answer, Archive::write(Greeting)});

  for (Message Asked; (Asked = Parent.receive()).What != Message::Closed;) {
    Message Answer = {Message::Answer};
    if (Asked.What == Message::Execute) {
      OnInterrupt End(SIG_DFL);
      auto Given = Archive::read<Cell>(Asked.Bytes);
      Answer.Bytes = Archive::write(
          Outcome{Compiler.execute({Given.Text, Given.Statements, Given.Number,
                                    nullptr, nullptr, Given.Undoable})});
    } else if (Asked.What == Message::Inspect) {
      auto Given = Archive::read<Words>(Asked.Bytes);
      Answer.Bytes = Compiler.inspect(Given.Texts[0], Given.Number);
    } else {
      Words Found = {};
      Found.Texts = Compiler.complete(Asked.Bytes, Found.Number);
      Answer.Bytes = Archive::write(Found);
    }
    Parent.send(Answer);
  }
  // Taking Clang apart would only cost time.
  std::_Exit(0);
}

class Supervisor final : public session {
public:
  explicit Supervisor(session_options Options) : Options(std::move(Options)) {}
  ~Supervisor() override {
    RunnerProcess.stop();
    munmap(State, sizeof *State);
  }

  /// \returns what is wrong, if anything.
  std::string start();
  outcome run(std::string_view Text, bool Statements) override {
    return execute({Text, Statements, 0, nullptr, nullptr});
  }
  result execute(const request &Given) override;
  std::vector<std::string> complete(std::string_view Before,
                                    size_t &Length) override;
  std::string inspect(std::string_view Text, size_t Offset) override;
  std::string device() const override { return Device; }

private:
  Message askCompiler(const Message &Question, const request &Callbacks = {});
  Message awaitCompiler(const request &Callbacks);
  std::string askRunner(const Message &Question, const request &Callbacks);
  std::string restartCompiler();

  session_options Options;
  /// The cells that a new compiler needs, and whether each was kept.
  std::vector<std::pair<Cell, bool>> History;
  unsigned Cells = 0;
  std::string Device;
  ChildProcess CompilerProcess, RunnerProcess;
  RunnerState *State = static_cast<RunnerState *>(
      mmap(nullptr, sizeof(RunnerState), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
};

} // namespace

std::string Supervisor::start() {
  if (State == MAP_FAILED)
    return "cannot start a process: out of memory";
  if (std::string Problem = CompilerProcess.start(
          [&](const Channel &Parent) { serveAsCompiler(Options, Parent); });
      !Problem.empty())
    return Problem;
  Message Answer = awaitCompiler({});
  if (Answer.What == Message::Closed)
    return "the session crashed as it started";
  auto Greeting = Archive::read<Outcome>(Answer.Bytes);
  if (!Greeting.ok)
    return Greeting.diagnostics;
  Device = Greeting.diagnostics;
  return "";
}

/// \returns the bytes of a Reply.
std::string Supervisor::askRunner(const Message &Question,
                                  const request &Callbacks) {
  Reply Failure;
  if (!RunnerProcess.isRunning())
    if (std::string Problem = RunnerProcess.start([&](const Channel &Parent) {
          serveAsRunner(Options, *State, Parent);
        });
        !Problem.empty()) {
      Failure.Errors = {Problem};
      return Archive::write(Failure);
    }
  State->WantsValue = bool(Callbacks.on_value);
  State->GivesInput = bool(Callbacks.on_input);
  for (Message Got = RunnerProcess.channel().ask(Question);
       Got.What != Message::Closed;) {
    if (Got.What == Message::Answer)
      return Got.Bytes;
    Message Answer = {Message::Answer};
    if (Got.What == Message::Image)
      Options.on_image(Got.Bytes);
    else if (Got.What == Message::Value && Callbacks.on_value)
      Callbacks.on_value(Got.Bytes);
    else if (Got.What == Message::Input && Callbacks.on_input)
      Answer.Bytes = Callbacks.on_input();
    Got = RunnerProcess.channel().ask(Answer);
  }
  Failure.Ended = RunnerProcess.stop();
  Failure.StoppedIn = State->Step.exchange(0);
  return Archive::write(Failure);
}

Message Supervisor::awaitCompiler(const request &Callbacks) {
  Message Got = CompilerProcess.channel().receive();
  while (Got.What == Message::ForRunner)
    Got = CompilerProcess.channel().ask(
        {Message::Answer, askRunner(Got, Callbacks)});
  return Got;
}

Message Supervisor::askCompiler(const Message &Question,
                                const request &Callbacks) {
  CompilerProcess.channel().send(Question);
  return awaitCompiler(Callbacks);
}

/// \returns the diagnostics.
std::string Supervisor::restartCompiler() {
  std::string Diagnostics;
  while (!CompilerProcess.isRunning()) {
    RunnerProcess.kill();
    if (std::string Problem = start(); !Problem.empty()) {
      CompilerProcess.kill();
      return (Diagnostics += "error: " + Problem) + '\n';
    }
    for (auto Each = History.begin(); Each != History.end();) {
      Message Answer =
          askCompiler({Message::Execute, Archive::write(Each->first)});
      Outcome Again;
      if (Answer.What != Message::Closed)
        Again = Archive::read<Outcome>(Answer.Bytes);
      if (Each->second && !Again.ok)
        Diagnostics += Again.diagnostics;
      if (Answer.What != Message::Closed && Again.kept >= Each->second) {
        ++Each;
        continue;
      }
      Diagnostics += "error: this cell cannot be defined again, and is "
                     "dropped:\n" +
                     StringRef(Each->first.Text).trim().str() + "\n";
      Each = History.erase(Each);
      if (Answer.What == Message::Closed) {
        CompilerProcess.stop();
        break;
      }
    }
  }
  return Diagnostics + Program::RestartNote;
}

session::result Supervisor::execute(const request &Given) {
  Cell Sent = {std::string(Given.cell), Given.statements,
               Given.number ? Given.number : Cells += hasCode(Given.cell),
               Given.undoable};
  Message Answer = askCompiler({Message::Execute, Archive::write(Sent)}, Given);
  if (Answer.What == Message::Closed) {
    std::string Why = explainEnd(CompilerProcess.stop());
    return {{false, "error: " + Why + "\n" + restartCompiler()}, std::nullopt};
  }
  auto Result = Archive::read<Outcome>(Answer.Bytes);
  // The headers and paths of a cell stay even if it fails.
  Sent.Statements = false;
  if (Result.kept || StringRef(Sent.Text).contains('#'))
    History.emplace_back(std::move(Sent), Result.kept);
  return std::move(Result);
}

std::vector<std::string> Supervisor::complete(std::string_view Before,
                                              size_t &Length) {
  Message Answer = askCompiler({Message::Complete, std::string(Before)});
  Words Found = Answer.What == Message::Closed
                    ? Words{}
                    : Archive::read<Words>(Answer.Bytes);
  Length = Found.Number;
  return Found.Texts;
}

std::string Supervisor::inspect(std::string_view Text, size_t Offset) {
  return askCompiler({Message::Inspect,
                      Archive::write(Words{{std::string(Text)}, Offset})})
      .Bytes;
}

std::unique_ptr<session> repl::supervise(const session_options &Options,
                                         std::string &Error) {
  auto Made = std::make_unique<Supervisor>(Options);
  Error = Made->start();
  return Error.empty() ? std::move(Made) : nullptr;
}
