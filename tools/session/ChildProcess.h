//===- ChildProcess.h - A fork of this process, and its socket --*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_CHILDPROCESS_H
#define FERRY_TOOLS_SESSION_CHILDPROCESS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <sys/types.h>

namespace ferry::repl {

struct Message {
  enum Kind : size_t {
    /// The other process has ended.
    Closed,
    /// To the compiler.
    Execute,
    Complete,
    Inspect,
    /// From the compiler, for the runner.
    ForRunner,
    /// From the runner, for the front end.
    Image,
    Value,
    Input,
    Answer
  } What = Closed;
  std::string Bytes = {};
};

class Channel {
public:
  explicit Channel(int Socket = -1) : Socket(Socket) {}

  void send(const Message &Outgoing) const;
  Message receive() const;
  Message ask(const Message &Outgoing) const {
    send(Outgoing);
    return receive();
  }
  void close();

private:
  int Socket;
};

/// It ends with this process, whichever thread has started it.
class ChildProcess {
public:
  ChildProcess() = default;
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess() { stop(); }

  /// \returns what is wrong, if anything.
  std::string start(llvm::function_ref<void(const Channel &)> Serve);
  bool isRunning() const { return Id > 0; }
  const Channel &channel() const { return ToChild; }
  /// Closes the channel, and waits. \returns the status that waitpid() gives.
  int stop();
  void kill();

private:
  Channel ToChild;
  /// The child ends when this is closed.
  int Lifeline = -1;
  pid_t Id = -1;
};

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_CHILDPROCESS_H
