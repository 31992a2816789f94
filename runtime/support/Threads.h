//===- Threads.h - The runtime's own threads --------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_SUPPORT_THREADS_H
#define FERRY_RUNTIME_SUPPORT_THREADS_H

#include <csignal>
#include <pthread.h>

namespace ferry::rt {

/// Starts a detached thread. It gets none of the program's signals.
/// \returns false if the system has no thread to give.
inline bool startThread(void *(*Run)(void *), void *Argument) {
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  pthread_t Thread;
  bool Started = !pthread_create(&Thread, nullptr, Run, Argument);
  if (Started)
    pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  return Started;
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_SUPPORT_THREADS_H
