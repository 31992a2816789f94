//===- Subprocess.cpp - Run a job in a child process ----------------------===//
//
// libNVVM, nvJitLink and LLVM's back end can crash, call exit() or never
// finish, and none of that may take the caller with it.
//
// The child answers through a pipe: whether the job failed, the length, and the
// text. Nothing depends on its exit status, which a caller that ignores SIGCHLD
// would never get.
//
//===----------------------------------------------------------------------===//

#include "llvm-passes/nvvm/toolkit/Subprocess.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"

#include <chrono>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace {

struct Header {
  uint64_t Failed, Size;
};

void writeAll(int To, StringRef Bytes) {
  for (ssize_t Written = 0; !Bytes.empty() && Written >= 0;
       Bytes = Bytes.substr(Written))
    Written =
        sys::RetryAfterSignal(-1, ::write, To, Bytes.data(), Bytes.size());
}

[[noreturn]] void runChild(int Answer, int Printed,
                           function_ref<Expected<std::string>()> Job) {
  // The caller's handlers would delete its output files, and run its clean-up.
  for (int Signal = 1; Signal < NSIG; ++Signal)
    std::signal(Signal, SIG_DFL);
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *Reason, bool) {
    writeAll(STDERR_FILENO, Reason);
    _exit(1);
  });
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  rlimit NoCore = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);
  dup2(Printed, STDOUT_FILENO);
  dup2(Printed, STDERR_FILENO);

  Expected<std::string> Result = Job();
  Header Start = {!Result, 0};
  std::string Text = Result ? std::move(*Result) : toString(Result.takeError());
  Start.Size = Text.size();
  writeAll(Answer, {reinterpret_cast<const char *>(&Start), sizeof Start});
  writeAll(Answer, Text);
  _exit(0);
}

/// Appends what can be read now, and gives up the descriptor at its end.
void readSome(pollfd &From, std::string &To) {
  if (!From.revents)
    return;
  char Buffer[1 << 16];
  ssize_t Size = sys::RetryAfterSignal(
      -1, ::read, From.fd, static_cast<char *>(Buffer), sizeof Buffer);
  if (Size > 0)
    To.append(Buffer, Size);
  else
    From.fd = -1;
}

} // namespace

Expected<std::string>
ferry::nvvm::runInSubprocess(StringRef JobName, unsigned Seconds,
                             function_ref<Expected<std::string>()> Job) {
  int Answer[2] = {-1, -1}, Printed[2] = {-1, -1};
  scope_exit Close([&] {
    for (int End : {Answer[0], Answer[1], Printed[0], Printed[1]})
      if (End >= 0)
        close(End);
  });
  pid_t Child =
      pipe2(Answer, O_CLOEXEC) || pipe2(Printed, O_CLOEXEC) ? -1 : fork();
  if (Child < 0)
    return createStringError("cannot start a process for " + JobName + ": " +
                             sys::StrError());
  if (!Child)
    runChild(Answer[1], Printed[1], Job);
  close(std::exchange(Answer[1], -1));
  close(std::exchange(Printed[1], -1));

  using namespace std::chrono;
  auto Deadline = steady_clock::now() + seconds(Seconds);
  pollfd Pipes[] = {{Answer[0], POLLIN, 0}, {Printed[0], POLLIN, 0}};
  std::string Received, Output;
  Header Start = {};
  bool Complete = false, TimedOut = false;
  while (!Complete && !TimedOut && (Pipes[0].fd >= 0 || Pipes[1].fd >= 0)) {
    auto Left =
        duration_cast<milliseconds>(Deadline - steady_clock::now()).count();
    TimedOut = Left <= 0;
    if (TimedOut ||
        poll(Pipes, std::size(Pipes), std::min<int64_t>(Left, 1000)) <= 0)
      continue;
    readSome(Pipes[0], Received);
    readSome(Pipes[1], Output);
    if (Received.size() >= sizeof Start) {
      std::memcpy(&Start, Received.data(), sizeof Start);
      Complete = Received.size() - sizeof Start == Start.Size;
    }
  }
  if (TimedOut)
    kill(Child, SIGKILL);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);

  if (TimedOut)
    return createStringError(JobName + " did not finish in " + Twine(Seconds) +
                             " s");
  if (!Complete)
    return createStringError(
        JobName +
        (WIFSIGNALED(Status)
             ? " crashed (" + std::string(strsignal(WTERMSIG(Status))) + ")"
             : " gave up") +
        (Output.empty() ? "" : ": ") +
        StringRef(Output).take_front(2000).trim());
  Received.erase(0, sizeof Start);
  if (Start.Failed)
    return createStringError(Received);
  return Received;
}
