//===- Interrupts.h - Hold back SIGINT --------------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_FERRY_KERNEL_INTERRUPTS_H
#define FERRY_TOOLS_FERRY_KERNEL_INTERRUPTS_H

#include <csignal>
#include <pthread.h>

namespace ferry::jupyter {

/// Jupyter interrupts the whole process group. That is meant for the session's
/// process, so the kernel ignores SIGINT, except while it waits for input. For
/// the signal to reach the waiting thread, every other one must have it
/// blocked.
///
/// This blocks it in the current thread while it lives, and for good in the
/// threads that start meanwhile.
class BlockedInterrupts {
public:
  BlockedInterrupts() {
    sigemptyset(&Signals);
    sigaddset(&Signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &Signals, &Found);
  }
  ~BlockedInterrupts() { pthread_sigmask(SIG_SETMASK, &Found, nullptr); }

  const sigset_t &signals() const { return Signals; }

private:
  sigset_t Signals, Found;
};

} // namespace ferry::jupyter

#endif // FERRY_TOOLS_FERRY_KERNEL_INTERRUPTS_H
