// Signal handlers and timers use resident data, even if they interrupt a launch.
// RUN: %{build} %{heap} %s -o %t
// RUN: %{run} %t | %{check} %s
// RUN: %{run} FERRY_RESIDENT=0 %t | %{check} %s
#include "Inputs/resident.h"
#include <atomic>
#include <csignal>
#include <ctime>
#include <poll.h>
#include <unistd.h>

constexpr size_t Count = 64 * KiB;
int *const Data = new int[Count]();
int Steps;
std::atomic<int> Seen, Calls;

void step() {
  add(Data, Count, 1);
  ++Steps;
}

void look(int) {
  Seen = Data[0];
  ++Calls;
}

void reporting() {
  EXPECT(std::signal(SIGALRM, look) == SIG_DFL);
  struct sigaction Now;
  EXPECT(!sigaction(SIGALRM, nullptr, &Now) && Now.sa_handler == look &&
         !(Now.sa_flags & SA_SIGINFO));
  ualarm(3000, 3000);
  while (Calls < 50)
    step();
  ualarm(0, 0);
  EXPECT(Seen > 0 && Data[0] == Steps);
}

/// The handler runs with the mask that the call was given.
template <class Call> void waiting(Call Wait) {
  sigset_t Alarm, Others;
  sigemptyset(&Alarm);
  sigaddset(&Alarm, SIGALRM);
  sigfillset(&Others);
  sigdelset(&Others, SIGALRM);
  step();
  pthread_sigmask(SIG_BLOCK, &Alarm, nullptr);
  raise(SIGALRM);
  Wait(&Others);
  pthread_sigmask(SIG_UNBLOCK, &Alarm, nullptr);
  EXPECT(Seen == Steps);
}

void timer() {
  sigevent Event = {};
  Event.sigev_notify = SIGEV_THREAD;
  Event.sigev_value.sival_int = 1000;
  Event.sigev_notify_function = [](sigval Own) {
    Seen = Data[0] + Own.sival_int;
  };
  timer_t Timer;
  const itimerspec Soon = {{}, {0, 1000}};
  step();
  Seen = 0;
  EXPECT(!timer_create(CLOCK_MONOTONIC, &Event, &Timer) &&
         !timer_settime(Timer, 0, &Soon, nullptr));
  while (!Seen)
    usleep(1000);
  EXPECT(Seen == Steps + 1000);
}

int main() {
  step();
  reporting();
  waiting([](sigset_t *Mask) { sigsuspend(Mask); });
  waiting([](sigset_t *Mask) { ppoll(nullptr, 0, nullptr, Mask); });
  timer();

  // CHECK: saved
  std::signal(SIGALRM, [](int) {
    if (Data[0] >= Steps)
      std::puts("saved");
    std::exit(0);
  });
  ualarm(20000, 0);
  for (;;)
    step();
}
