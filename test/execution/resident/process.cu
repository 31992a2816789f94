// Resident data works with fork, exit and the program's own signal handlers.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t 2>&1 | %{check} %s
// RUN: %{run} FERRY_RESIDENT=0 %t 2>&1 | %{check} %s
#include "Inputs/resident.h"
#include <csetjmp>
#include <csignal>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t Count = 64 * KiB;
std::vector<int> Data(Count, 1);

/// It is destroyed after CUDA has shut down.
struct Last {
  int Expected = 0;
  ~Last() {
    EXPECT(holds(Data.data(), Count, Expected));
    std::fputs("destroyed\n", stderr);
  }
} AtExit;

void step() {
  add(Data.data(), Count, 1);
  ++AtExit.Expected;
}

template <class Work> int statusOf(Work Run) {
  int Status = 0;
  if (const pid_t Child = fork())
    waitpid(Child, &Status, 0);
  else
    Run(), _exit(0);
  return Status;
}

volatile int *const Forbidden = static_cast<int *>(
    mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
sigjmp_buf Back;
volatile int Faults, SeenInHandler;

void onFault(int, siginfo_t *Info, void *) {
  Faults = Faults + 1;
  EXPECT(Info->si_addr == Forbidden);
  SeenInHandler = Data[0];
  siglongjmp(Back, 1);
}

void setHandler() {
  struct sigaction Own = {};
  Own.sa_sigaction = onFault;
  Own.sa_flags = SA_SIGINFO;
  sigfillset(&Own.sa_mask);
  EXPECT(!sigaction(SIGSEGV, &Own, nullptr));
}

void expectFault() {
  step();
  const int Before = Faults;
  if (!sigsetjmp(Back, 1))
    *Forbidden = 1;
  EXPECT(Faults == Before + 1 && SeenInHandler == AtExit.Expected);
  step();
  EXPECT(holds(Data.data(), Count, AtExit.Expected) && Faults == Before + 1);
}

void handlers() {
  setHandler();
  expectFault();
  std::signal(SIGSEGV, SIG_DFL);
  step();
  EXPECT(Data[0] == AtExit.Expected);
  setHandler();
  expectFault();
  struct sigaction Seen;
  EXPECT(!sigaction(SIGSEGV, nullptr, &Seen) && Seen.sa_sigaction == onFault);

  // A handler of another signal may block all of them.
  struct sigaction Other = {};
  Other.sa_handler = [](int) { SeenInHandler = Data[0]; };
  sigfillset(&Other.sa_mask);
  sigaction(SIGUSR1, &Other, nullptr);
  step();
  raise(SIGUSR1);
  EXPECT(SeenInHandler == AtExit.Expected);
}

void realFaults() {
  const rlimit None = {};
  setrlimit(RLIMIT_CORE, &None);
  auto IsKilled = [](int Status) {
    return WIFSIGNALED(Status) && WTERMSIG(Status) == SIGSEGV;
  };
  EXPECT(IsKilled(statusOf([] {
    sigset_t Mask;
    sigemptyset(&Mask);
    sigaddset(&Mask, SIGSEGV);
    sigprocmask(SIG_BLOCK, &Mask, nullptr);
    sigprocmask(SIG_BLOCK, nullptr, &Mask);
    if (sigismember(&Mask, SIGSEGV))
      *Forbidden = 1;
  })));
  std::signal(SIGSEGV, SIG_DFL);
  EXPECT(IsKilled(statusOf([] { *Forbidden = 1; })));
  EXPECT(IsKilled(statusOf([] { raise(SIGSEGV); })));
}

void children() {
  step();
  EXPECT(!statusOf([] {
    EXPECT(holds(Data.data(), Count, AtExit.Expected));
    int Pipe[2];
    EXPECT(!pipe(Pipe) && write(Pipe[1], "ab", 2) == 2);
    EXPECT(read(Pipe[0], &Data[Count / 2], 2) == 2);
    std::fill(Data.begin(), Data.end(), -1);
    Data = std::vector<int>();
  }));
  step();
  EXPECT(!std::system("true"));
  EXPECT(holds(Data.data(), Count, AtExit.Expected));
}

int main() {
  AtExit.Expected = 1;
  OK(cudaFree(nullptr));
  handlers();
  realFaults();
  children();
  step();
  // CHECK: destroyed
}
