//===- ServiceThreads.cpp - Threads that work for a waiting one -----------===//
//
// A thread that faults may be on a small stack, have another current device, or
// be capturing a graph. So another thread calls CUDA for it. A job may wait for
// a long kernel, and so there is always a spare thread for the next.
//
// The waiting thread may be inside CUDA and hold its locks. Then the job can
// never end, and the wait ends the program with a message instead.
//
//===----------------------------------------------------------------------===//

#include "runtime/heap/ServiceThreads.h"
#include "runtime/heap/ThreadState.h"

#include <cerrno>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <initializer_list>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

using namespace ferry::heap;

namespace {

struct Request {
  void (*Job)(void *);
  void *Argument;
  Request *Older = nullptr;
  std::atomic<int> Done = 0;
};

/// After this long, a waiting thread looks at where it has come from.
constexpr time_t PatienceSeconds = 5;
/// After this many such periods, it says once that it is still waiting.
constexpr int LongWait = 12;

} // namespace

static std::atomic<Request *> Newest;
static sem_t Waiting;
static std::atomic<int> Idle;
/// With one taker at a time, no request can leave the list and come back while
/// a taker looks at it.
static Lock Taking;

static void *work(void *) {
  ferry_heap_ignore(true);
  ThisThread.Serves = true;
  for (;;) {
    while (sem_wait(&Waiting))
      continue;
    Request *Taken = nullptr;
    {
      Lock::Guard Held(Taking);
      Taken = Newest;
      while (!Newest.compare_exchange_weak(Taken, Taken->Older))
        continue;
    }
    if (--Idle == 0)
      startServiceThread();
    Taken->Job(Taken->Argument);
    ++Idle;
    Taken->Done = 1;
    syscall(SYS_futex, &Taken->Done, FUTEX_WAKE_PRIVATE, 1);
  }
}

bool ferry::heap::startServiceThread() {
  static const bool Ready = !sem_init(&Waiting, 0, 0);
  sigset_t All, Before;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Before);
  ++Idle;
  pthread_t Thread;
  const bool Started =
      Ready && !pthread_create(&Thread, nullptr, work, nullptr);
  if (Started)
    pthread_detach(Thread);
  else
    --Idle;
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  return Started;
}

static bool isCalledByCuda() {
  bool Found = false;
  _Unwind_Backtrace(
      [](_Unwind_Context *Context, void *Data) {
        Dl_info Where = {};
        dladdr(pointerTo(_Unwind_GetIP(Context)), &Where);
        for (const char *Name : {"/libcuda.so", "/libferry_sim"})
          *static_cast<bool *>(Data) |=
              Where.dli_fname && std::strstr(Where.dli_fname, Name);
        return _URC_NO_REASON;
      },
      &Found);
  return Found;
}

void ferry_heap_serve(void (*Job)(void *), void *Argument) {
  if (ThisThread.Serves)
    return Job(Argument);
  ScopedValue KeepError(errno, 0);
  Request Own = {Job, Argument, Newest};
  while (!Newest.compare_exchange_weak(Own.Older, &Own))
    continue;
  sem_post(&Waiting);
  // Unlike sem_wait, this is no point at which the thread can be canceled.
  const timespec Patience = {PatienceSeconds, 0};
  for (int Periods = 0; !Own.Done;) {
    if (!syscall(SYS_futex, &Own.Done, FUTEX_WAIT_PRIVATE, 0, &Patience) ||
        errno != ETIMEDOUT)
      continue;
    if (isCalledByCuda() && !Own.Done)
      die("a CUDA call that Ferry has not seen, or a signal handler within a "
          "CUDA call, is using host memory whose "
          "current values are on the device, and they cannot be fetched during "
          "that call\n  to fix this, read or write each page of that memory "
          "before the call, or let the handler only set a flag, or set "
          "FERRY_RESIDENT=0");
    if (++Periods == LongWait)
      say("the host has waited a minute for data that a kernel may write; if "
          "that kernel waits for the host, set FERRY_RESIDENT=0");
  }
}
