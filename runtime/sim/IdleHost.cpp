//===- IdleHost.cpp - Host functions that no call waits for ---------------===//

#include "runtime/sim/IdleHost.h"

#include <deque>
#include <future>
#include <thread>

using namespace ferry;
using namespace ferry::sim;

namespace {

constexpr std::chrono::milliseconds IdleTime(500);

/// The thread exists exactly while this is not empty, and only it takes from
/// it.
std::deque<std::shared_ptr<Work>> &pending() {
  static auto &Only = *new std::deque<std::shared_ptr<Work>>;
  return Only;
}

/// The function may itself wait for the program, which may have calls to make
/// first. So it runs without the lock, and whoever needs it done waits for it.
void runUnlocked(Work &HostFunction,
                 std::unique_lock<std::recursive_mutex> &Guard) {
  for (auto &After = HostFunction.After; !After.empty(); After.pop_back())
    finish(After.back());
  if (!HostFunction.isToRun())
    return;
  std::packaged_task<void()> Task(std::move(HostFunction.Run));
  HostFunction.Run = [Ended = Task.get_future().share()] { Ended.get(); };
  Guard.unlock();
  Task();
  Guard.lock();
}

void watch() {
  std::unique_lock Guard(machine().Lock);
  while (!pending().empty()) {
    unsigned long long Seen = machine().Calls;
    Guard.unlock();
    std::this_thread::sleep_for(IdleTime);
    Guard.lock();
    while (!pending().empty() &&
           (pending().front()->Done || machine().Calls == Seen)) {
      std::shared_ptr<Work> Oldest = pending().front();
      runUnlocked(*Oldest, Guard);
      finish(Oldest);
      pending().pop_front();
    }
  }
}

} // namespace

void sim::runOnceIdle(std::shared_ptr<Work> HostFunction) {
  if (pending().empty())
    std::thread(watch).detach();
  pending().push_back(std::move(HostFunction));
}
