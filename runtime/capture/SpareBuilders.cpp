//===- SpareBuilders.cpp - The builders that are not in use ---------------===//
//
// A builder keeps the memory of its largest launch. A few small ones are kept
// for good. A large one is kept only while large launches follow each other,
// which would otherwise each pay for the page faults again.
//
//===----------------------------------------------------------------------===//

#include "runtime/capture/LaunchBuilder.h"
#include "runtime/support/Threads.h"

#include <atomic>
#include <chrono>
#include <thread>

using namespace ferry::rt;
using Clock = std::chrono::steady_clock;

static constexpr size_t MaxSmallCapacity = size_t(2) << 20;
/// A large builder is kept for a second, and one more for each of these sizes.
static constexpr size_t BytesPerSecond = size_t(256) << 20;

/// They are not thread_local, since those are gone when a static destructor
/// launches.
static std::atomic<LaunchBuilder *> Small[8], Large;
/// Until when another launch that needs a large builder is expected.
static std::atomic<Clock::time_point> WantedUntil;
static std::atomic<bool> Watching;

static bool isLargeWanted() { return Clock::now() < WantedUntil.load(); }

static void *freeWhenIdle(void *) {
  while (isLargeWanted())
    std::this_thread::sleep_until(WantedUntil.load());
  Watching = false;
  delete Large.exchange(nullptr);
  return nullptr;
}

LaunchBuilder::Handle LaunchBuilder::get() {
  LaunchBuilder *Taken = Large.load() ? Large.exchange(nullptr) : nullptr;
  for (std::atomic<LaunchBuilder *> &Spare : Small)
    if (Taken || (Taken = Spare.exchange(nullptr)))
      return Handle(Taken);
  return Handle(new LaunchBuilder);
}

void LaunchBuilder::Recycler::operator()(LaunchBuilder *Done) const {
  Done->endLaunch();
  if (Done->putBack())
    return;
  size_t Used = Done->release();
  if (Done->capacity() <= MaxSmallCapacity) {
    for (std::atomic<LaunchBuilder *> &Spare : Small)
      if (LaunchBuilder *Empty = nullptr;
          Spare.compare_exchange_strong(Empty, Done))
        return;
    delete Done;
    return;
  }

  bool Keep = isLargeWanted();
  if (Used > Done->capacity() / 8)
    WantedUntil =
        Clock::now() + std::chrono::seconds(1 + Used / BytesPerSecond);
  delete (Keep ? Large.exchange(Done) : Done);
  if (Keep && !Watching.exchange(true) && !startThread(freeWhenIdle, nullptr)) {
    Watching = false;
    delete Large.exchange(nullptr);
  }
}
