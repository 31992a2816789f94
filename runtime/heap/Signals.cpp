//===- Signals.cpp - The handler for faults, and the program's own --------===//
//
// The handler here must stay first, so `sigaction` only records what the
// program wants for SIGSEGV.
//
// A thread that faults while it blocks SIGSEGV is killed, and worker threads
// often block all signals. So SIGSEGV is never blocked. Linux has no use for
// SIGSTKFLT, and blocking that stands for it. Masks are then inherited, saved
// and restored as the program expects, and a real fault with that signal
// blocked still kills.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/Signals.h"
#include "runtime/heap/DeferredSignals.h"
#include "runtime/heap/Guards.h"
#include "runtime/heap/NextLibrary.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <csignal>
#include <ucontext.h>

using namespace ferry::heap;
using SignalAction = struct sigaction;

static constexpr int StandIn = SIGSTKFLT;

static Lock ActionLock;
static bool Installed;
/// What the program has asked for, once the handler is Installed.
static SignalAction Wanted;

sigset_t ferry::heap::toRealMask(sigset_t Mask) {
  if (sigismember(&Mask, SIGSEGV))
    sigaddset(&Mask, StandIn);
  else
    sigdelset(&Mask, StandIn);
  sigdelset(&Mask, SIGSEGV);
  return Mask;
}

static void toProgramMask(sigset_t &Mask) {
  if (sigismember(&Mask, StandIn))
    sigaddset(&Mask, SIGSEGV);
}

/// \returns whether the instruction is worth trying again.
static bool openFaultingPage(Address At, const mcontext_t &Machine) {
  constexpr greg_t WriteBit = 2, FetchBit = 16;
  const bool Writes = Machine.gregs[REG_ERR] & WriteBit;
  if (Machine.gregs[REG_ERR] & FetchBit)
    return false;
  const Guard Forbidding = Writes ? Guard::ReadOnly : Guard::NoAccess;
  // Another thread may have opened the page, and a launch guarded it again.
  if (guardAt(At) < Forbidding)
    return (Writes ? isWritable(At) : isReadable(At)) ||
           guardAt(At) >= Forbidding;
  openPages({At, At + 1}, Writes, nullptr, pointerTo(Machine.gregs[REG_RIP]));
  return true;
}

static void onFault(int Signal, siginfo_t *Info, void *Data) {
  auto &Context = *static_cast<ucontext_t *>(Data);
  if (Info->si_code == SEGV_ACCERR &&
      openFaultingPage(addressOf(Info->si_addr), Context.uc_mcontext))
    return;

  SignalAction Action;
  {
    Lock::Guard Held(ActionLock);
    Action = Wanted;
    if (Action.sa_flags & SA_RESETHAND)
      Wanted.sa_handler = SIG_DFL;
  }
  const bool IsFault = Info->si_code > 0;
  if (Action.sa_handler == SIG_IGN && !IsFault)
    return;
  if (Action.sa_handler == SIG_DFL || Action.sa_handler == SIG_IGN ||
      (IsFault && sigismember(&Context.uc_sigmask, StandIn))) {
    // On return, the instruction faults again.
    const SignalAction Default = {};
    Next.Sigaction(Signal, &Default, nullptr);
    if (!IsFault)
      raise(Signal);
    return;
  }
  toProgramMask(Action.sa_mask);
  if (!(Action.sa_flags & SA_NODEFER))
    sigaddset(&Action.sa_mask, Signal);
  pthread_sigmask(SIG_BLOCK, &Action.sa_mask, nullptr);
  if (Action.sa_flags & SA_SIGINFO)
    Action.sa_sigaction(Signal, Info, Data);
  else
    Action.sa_handler(Signal);
}

/// The handler runs on the stack that the program's would.
static int install(const SignalAction &For) {
  SignalAction Own = {};
  Own.sa_sigaction = onFault;
  Own.sa_flags =
      SA_SIGINFO | SA_NODEFER | (For.sa_flags & (SA_ONSTACK | SA_RESTART));
  return Next.Sigaction(SIGSEGV, &Own, nullptr);
}

bool ferry::heap::installFaultHandler() {
  Lock::Guard Held(ActionLock);
  SignalAction Current;
  if (!resolveNext() || Next.Sigaction(SIGSEGV, nullptr, &Current))
    return false;
  // A raw system call may have replaced it since the start.
  if (Current.sa_sigaction != onFault)
    Installed = !install(Wanted = Current);
  return Installed;
}

static sighandler_t setHandler(int Signal, sighandler_t Handler, int Flags) {
  SignalAction New = {}, Old;
  New.sa_handler = Handler;
  New.sa_flags = Flags;
  return sigaction(Signal, &New, &Old) ? SIG_ERR : Old.sa_handler;
}

extern "C" {

FERRY_INTERPOSE int sigaction(int Signal, const SignalAction *New,
                              SignalAction *Old) noexcept {
  resolveNext();
  SignalAction Real;
  if (New) {
    Real = *New;
    Real.sa_mask = toRealMask(New->sa_mask);
  }
  int Result = 0;
  if (Signal != SIGSEGV) {
    auto *Set = isDeferrable(Signal) ? setDeferrableAction : Next.Sigaction;
    Result = Set(Signal, New ? &Real : nullptr, Old);
  } else if (Lock::Guard Held(ActionLock); !Installed) {
    Result = Next.Sigaction(Signal, New ? &Real : nullptr, Old);
  } else {
    if (Old)
      *Old = Wanted;
    if (New)
      Result = install(Wanted = Real);
  }
  if (Old && !Result)
    toProgramMask(Old->sa_mask);
  return Result;
}

FERRY_INTERPOSE sighandler_t signal(int Signal, sighandler_t Handler) noexcept {
  resolveNext();
  return Signal == SIGSEGV || isDeferrable(Signal)
             ? setHandler(Signal, Handler, SA_RESTART)
             : Next.Signal(Signal, Handler);
}

/// This is `signal` in a C program that asks for no extensions.
FERRY_INTERPOSE sighandler_t __sysv_signal(int Signal,
                                           sighandler_t Handler) noexcept {
  return setHandler(Signal, Handler, SA_RESETHAND | SA_NODEFER);
}

FERRY_INTERPOSE int pthread_sigmask(int How, const sigset_t *New,
                                    sigset_t *Old) noexcept {
  resolveNext();
  sigset_t Real;
  if (New)
    Real = toRealMask(*New);
  const int Error = Next.PthreadSigmask(How, New ? &Real : nullptr, Old);
  if (Old && !Error)
    toProgramMask(*Old);
  return Error;
}

FERRY_INTERPOSE int sigprocmask(int How, const sigset_t *New,
                                sigset_t *Old) noexcept {
  const int Error = pthread_sigmask(How, New, Old);
  if (Error)
    errno = Error;
  return Error ? -1 : 0;
}

} // extern "C"

void ferry::heap::admitFaults() {
  sigset_t Mask;
  if (!pthread_sigmask(SIG_BLOCK, nullptr, &Mask) &&
      sigismember(&Mask, SIGSEGV))
    pthread_sigmask(SIG_SETMASK, &Mask, nullptr);
}

[[gnu::constructor]] static void startHandling() {
  if (!ferry_heap_problem())
    installFaultHandler();
  // A process may start with SIGSEGV blocked.
  admitFaults();
}
