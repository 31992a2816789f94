//===- Supervisor.cpp - A session in a child process ----------------------===//
//
// After a kernel's fault, NVIDIA's driver gives the process no new context. So
// the session runs in a child, and this process, which never touches CUDA,
// keeps the cells. It starts another child when one is beyond repair, and has
// it define them again.
//
//===----------------------------------------------------------------------===//

#include "tools/session/Supervisor.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <cstring>
#include <iostream>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace ferry;
using llvm::StringRef;

namespace {

enum class Kind : char { Closed, Run, Define, Complete, Image, Answer };

struct Message {
  Kind What = Kind::Closed;
  bool Ok = false, Kept = false;
  size_t Length = 0;
  std::string Text = {};
};

class Channel {
public:
  explicit Channel(int Socket = -1) : Socket(Socket) {}

  void send(const Message &Outgoing) const {
    Header Fixed = {Outgoing.What, Outgoing.Ok, Outgoing.Kept, Outgoing.Length,
                    Outgoing.Text.size()};
    std::string Bytes =
        std::string(reinterpret_cast<char *>(&Fixed), sizeof Fixed) +
        Outgoing.Text;
    for (StringRef Rest = Bytes; !Rest.empty();) {
      ssize_t Sent = llvm::sys::RetryAfterSignal(
          -1, ::send, Socket, Rest.begin(), Rest.size(), MSG_NOSIGNAL);
      Rest = Sent > 0 ? Rest.drop_front(Sent) : "";
    }
  }

  Message receive() const {
    Header Fixed;
    if (!fill(reinterpret_cast<char *>(&Fixed), sizeof Fixed))
      return {};
    Message Reply = {Fixed.What, Fixed.Ok, Fixed.Kept, Fixed.Length,
                     std::string(Fixed.Size, '\0')};
    return fill(Reply.Text.data(), Fixed.Size) ? Reply : Message();
  }

  void close() { ::close(std::exchange(Socket, -1)); }

private:
  struct Header {
    Kind What;
    bool Ok, Kept;
    size_t Length, Size;
  };

  bool fill(char *Bytes, size_t Size) const {
    for (ssize_t Got = 0; Size; Bytes += Got, Size -= Got)
      if ((Got = llvm::sys::RetryAfterSignal(-1, ::read, Socket, Bytes,
                                             Size)) <= 0)
        return false;
    return true;
  }

  int Socket;
};

void serve(session_options Options, const Channel &Parent) {
  std::signal(SIGINT, SIG_IGN);
  Options.isolated = false;
  if (Options.on_image)
    Options.on_image = [&](std::string_view PNG) {
      std::fflush(stdout);
      Parent.send({Kind::Image, true, false, 0, std::string(PNG)});
      Parent.receive();
    };
  std::string Problem;
  std::unique_ptr<session> Session = session::create(Options, Problem);
  Parent.send({Kind::Answer, Session != nullptr, false, 0,
               Session ? Session->device() : Problem});
  for (Message Asked;
       Session && (Asked = Parent.receive()).What != Kind::Closed;) {
    Message Answer = {Kind::Answer};
    if (Asked.What == Kind::Complete) {
      Answer.Text =
          llvm::join(Session->complete(Asked.Text, Answer.Length), " ");
    } else {
      std::signal(SIGINT, SIG_DFL);
      session::outcome Result =
          Session->run(Asked.Text, Asked.What == Kind::Run);
      std::signal(SIGINT, SIG_IGN);
      Answer = {Kind::Answer, Result.ok, Result.kept, 0, Result.diagnostics};
    }
    Parent.send(Answer);
  }
}

class Supervisor final : public session {
public:
  explicit Supervisor(session_options Options) : Options(std::move(Options)) {}
  ~Supervisor() override { stop(); }

  /// \returns what is wrong, if anything.
  std::string start();
  outcome run(std::string_view Cell, bool Statements) override;
  std::vector<std::string> complete(std::string_view Before,
                                    size_t &Length) override;
  std::string device() const override { return Device; }

private:
  Message ask(Kind What, std::string_view Text);
  int stop();
  outcome restart();

  session_options Options;
  std::vector<std::string> Cells;
  std::string Device;
  Channel ToChild;
  pid_t Child = -1;
};

} // namespace

std::string Supervisor::start() {
  int Ends[2];
  std::cout.flush();
  std::fflush(stdout);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) ||
      (Child = fork()) < 0)
    return "cannot start a process: " + llvm::sys::StrError();
  close(Ends[Child != 0]);
  if (!Child) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    serve(Options, Channel(Ends[1]));
    std::cout.flush();
    std::fflush(nullptr);
    _exit(0);
  }
  ToChild = Channel(Ends[0]);
  Message Greeting = ToChild.receive();
  if (!Greeting.Ok)
    return Greeting.Text.empty() ? "the session crashed as it started"
                                 : Greeting.Text;
  Device = Greeting.Text;
  return "";
}

/// \returns the child's status.
int Supervisor::stop() {
  int Status = SIGKILL;
  if (Child > 0) {
    ToChild.close();
    llvm::sys::RetryAfterSignal(-1, waitpid, std::exchange(Child, -1), &Status,
                                0);
  }
  return Status;
}

Message Supervisor::ask(Kind What, std::string_view Text) {
  ToChild.send({What, true, false, 0, std::string(Text)});
  Message Reply;
  while ((Reply = ToChild.receive()).What == Kind::Image) {
    Options.on_image(Reply.Text);
    ToChild.send({Kind::Answer});
  }
  return Reply;
}

session::outcome Supervisor::restart() {
  outcome Result;
  while (Child < 0) {
    if (std::string Problem = start(); !Problem.empty()) {
      stop();
      return {false, Result.diagnostics + "error: " + Problem + "\n"};
    }
    for (size_t Done = 0; Done < Cells.size(); ++Done) {
      Message Reply = ask(Kind::Define, Cells[Done]);
      if (Reply.Ok)
        continue;
      // It is left out of the next try, since it may have spoilt this process
      // too.
      Result.ok = false;
      Result.diagnostics +=
          Reply.Text +
          "error: this cell cannot be defined again, and is dropped:\n" +
          StringRef(Cells[Done]).trim().str() + "\n";
      Cells.erase(Cells.begin() + Done);
      kill(Child, SIGKILL);
      stop();
      break;
    }
  }
  Result.diagnostics +=
      "note: the session has started anew with its definitions; no statement "
      "was run again, so each variable has its first value\n";
  return Result;
}

session::outcome Supervisor::run(std::string_view Cell, bool Statements) {
  Message Reply = ask(Statements ? Kind::Run : Kind::Define, Cell);
  if (Reply.Kept)
    Cells.emplace_back(Cell);
  if (Reply.What == Kind::Closed) {
    int Status = stop();
    if (WIFEXITED(Status))
      std::exit(WEXITSTATUS(Status));
    return {false, std::string("error: the cell was ended by a signal: ") +
                       strsignal(WTERMSIG(Status)) + "\n" +
                       restart().diagnostics};
  }
  if (Reply.Ok || StringRef(Cell).trim() != "%reset")
    return {Reply.Ok, Reply.Text, Reply.Kept};
  // Destructors would only meet the dead device.
  kill(Child, SIGKILL);
  stop();
  return restart();
}

std::vector<std::string> Supervisor::complete(std::string_view Before,
                                              size_t &Length) {
  Message Reply = ask(Kind::Complete, Before);
  Length = Reply.Length;
  llvm::SmallVector<StringRef> Names;
  llvm::SplitString(Reply.Text, Names);
  return {Names.begin(), Names.end()};
}

std::unique_ptr<session> repl::supervise(const session_options &Options,
                                         std::string &Error) {
  auto Made = std::make_unique<Supervisor>(Options);
  Error = Made->start();
  return Error.empty() ? std::move(Made) : nullptr;
}
