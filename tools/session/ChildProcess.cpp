//===- ChildProcess.cpp - A fork of this process, and its socket ----------===//

#include "tools/session/ChildProcess.h"

#include "tools/session/run/Client.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace ferry::repl;
using namespace llvm;

void Channel::send(const Message &Outgoing) const {
  size_t Header[] = {Outgoing.What, Outgoing.Bytes.size()};
  std::string Bytes =
      std::string(reinterpret_cast<char *>(Header), sizeof Header) +
      Outgoing.Bytes;
  for (StringRef Rest = Bytes; !Rest.empty();) {
    ssize_t Sent = sys::RetryAfterSignal(-1, ::send, Socket, Rest.begin(),
                                         Rest.size(), MSG_NOSIGNAL);
    Rest = Sent > 0 ? Rest.drop_front(Sent) : "";
  }
}

static bool fill(int Socket, char *Bytes, size_t Size) {
  for (ssize_t Got = 0; Size; Bytes += Got, Size -= Got)
    if ((Got = sys::RetryAfterSignal(-1, ::read, Socket, Bytes, Size)) <= 0)
      return false;
  return true;
}

Message Channel::receive() const {
  size_t Header[2];
  if (!fill(Socket, reinterpret_cast<char *>(Header), sizeof Header))
    return {};
  Message Got = {Message::Kind(Header[0]), std::string(Header[1], '\0')};
  return fill(Socket, Got.Bytes.data(), Header[1]) ? Got : Message();
}

/// Other children have copies of the socket, so closing it is not enough.
void Channel::close() {
  shutdown(Socket, SHUT_RDWR);
  ::close(std::exchange(Socket, -1));
}

/// PR_SET_PDEATHSIG would end the child with the *thread* that has forked it.
/// An older child does end after its younger siblings, which hold copies of its
/// lifeline.
static void endWithParent(int Lifeline) {
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  std::thread([Lifeline] {
    char Byte;
    if (!sys::RetryAfterSignal(-1, ::read, Lifeline, &Byte, 1))
      _exit(1);
  }).detach();
  sigdelset(&Before, SIGINT);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

/// The exit handlers that the child has inherited are the parent's business.
[[noreturn]] static void leave(int Status, void * = nullptr) {
  flushOutput();
  std::fflush(nullptr);
  _exit(Status);
}

std::string ChildProcess::start(function_ref<void(const Channel &)> Serve) {
  int Ends[2] = {-1, -1}, Pipe[2] = {-1, -1};
  flushOutput();
  std::fflush(nullptr);
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) ||
      pipe2(Pipe, O_CLOEXEC) || (Id = fork()) < 0) {
    std::string Problem = "cannot start a process: " + sys::StrError();
    for (int Each : {Ends[0], Ends[1], Pipe[0], Pipe[1]})
      close(Each);
    return Problem;
  }
  close(Ends[Id != 0]);
  close(Pipe[Id == 0]);
  if (!Id) {
    std::signal(SIGINT, SIG_IGN);
    endWithParent(Pipe[0]);
    on_exit(leave, nullptr);
    Serve(Channel(Ends[1]));
    leave(0);
  }
  ToChild = Channel(Ends[0]);
  Lifeline = Pipe[1];
  return "";
}

int ChildProcess::stop() {
  int Status = SIGKILL;
  if (isRunning()) {
    ToChild.close();
    sys::RetryAfterSignal(-1, waitpid, std::exchange(Id, -1), &Status, 0);
    close(std::exchange(Lifeline, -1));
  }
  return Status;
}

void ChildProcess::kill() {
  if (isRunning())
    ::kill(Id, SIGKILL);
  stop();
}
