//===- DeferredSignals.cpp - Handlers that wait for a launch --------------===//
//
// Blocking signals around each launch would cost two system calls. Instead the
// program's handler is called by one that looks at a flag of the thread. If
// that is set, it blocks the signal and sends it to the thread again.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/DeferredSignals.h"
#include "runtime/format/GuardedPages.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

using namespace ferry::heap;
using SignalAction = struct sigaction;

static constexpr int SignalCount = 32;

static struct {
  /// On x86-64, a handler with one parameter can be called in this way too.
  std::atomic<void (*)(int, siginfo_t *, void *)> Handler;
  std::atomic<int> Flags;
} Wanted[SignalCount];

static void onSignal(int Signal, siginfo_t *Info, void *Context) {
  if (!ThisThread.DefersSignals)
    return Wanted[Signal].Handler.load()(Signal, Info, Context);
  ScopedValue KeepError(errno, 0);
  sigaddset(&static_cast<ucontext_t *>(Context)->uc_sigmask, Signal);
  ThisThread.DeferredSignals |= 1U << Signal;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), Signal, Info);
}

bool ferry::heap::isDeferrable(int Signal) {
  return Signal == SIGHUP || Signal == SIGINT || Signal == SIGQUIT ||
         Signal == SIGUSR1 || Signal == SIGUSR2 || Signal == SIGALRM ||
         Signal == SIGTERM || Signal == SIGXCPU;
}

int ferry::heap::setDeferrableAction(int Signal, const SignalAction *New,
                                     SignalAction *Old) {
  auto &Own = Wanted[Signal];
  auto *const HandlerBefore = Own.Handler.load();
  const int FlagsBefore = Own.Flags;
  SignalAction Real;
  // With either flag, the signal could not be sent again.
  if (New && New->sa_handler != SIG_DFL && New->sa_handler != SIG_IGN &&
      New->sa_sigaction != onSignal &&
      !(New->sa_flags & (SA_RESETHAND | SA_NODEFER))) {
    Own.Handler = New->sa_sigaction;
    Own.Flags = New->sa_flags;
    Real = *New;
    Real.sa_sigaction = onSignal;
    Real.sa_flags |= SA_SIGINFO;
    New = &Real;
  }
  const int Result = Next.Sigaction(Signal, New, Old);
  if (!Result && Old && Old->sa_sigaction == onSignal) {
    Old->sa_sigaction = HandlerBefore;
    Old->sa_flags &= FlagsBefore | ~SA_SIGINFO;
  }
  return Result;
}

bool ferry_heap_defer_signals(bool Defer) {
  ThreadState &Thread = ThisThread;
  const bool Before = Thread.DefersSignals;
  Thread.DefersSignals = Defer;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (Defer || !Thread.DeferredSignals)
    return Before;
  const uint32_t Deferred = Thread.DeferredSignals.exchange(0);
  sigset_t Due;
  sigemptyset(&Due);
  for (int Signal = 1; Signal < SignalCount; ++Signal)
    if (Deferred >> Signal & 1)
      sigaddset(&Due, Signal);
  Next.PthreadSigmask(SIG_UNBLOCK, &Due, nullptr);
  return Before;
}
