//===- WriteTurn.cpp - Launches that write take turns ---------------------===//

#include "runtime/capture/WriteTurn.h"

#include <atomic>
#include <condition_variable>
#include <mutex>

using namespace ferry::rt;

namespace {

struct Queue {
  std::mutex Lock;
  std::condition_variable Released;
  /// The turns that are held or waited for, in order of arrival.
  std::vector<const RangeSet *> Turns;
};

Queue &queue() {
  static Queue &Only = *new Queue;
  return Only;
}

std::atomic<uint64_t> Begun{0}, Ended{0};

bool overlap(const RangeSet &A, const RangeSet &B) {
  return std::any_of(A.ranges().begin(), A.ranges().end(),
                     [&](HostRange Range) { return B.overlaps(Range); });
}

} // namespace

uint64_t WriteTurn::countEnded() { return Ended; }

bool WriteTurn::isIdle() {
  const uint64_t Over = Ended;
  return Begun == Over;
}

void WriteTurn::acquire(const RangeSet &Bytes) {
  release();
  Held = Bytes;
  Queue &Q = queue();
  std::unique_lock Guard(Q.Lock);
  ++Begun;
  Q.Turns.push_back(&Held);
  Q.Released.wait(Guard, [&] {
    return &Held == *std::find_if(Q.Turns.begin(), Q.Turns.end(),
                                  [&](const RangeSet *T) {
                                    return T == &Held || overlap(*T, Held);
                                  });
  });
}

void WriteTurn::release() {
  if (Held.empty())
    return;
  Queue &Q = queue();
  std::lock_guard Guard(Q.Lock);
  Q.Turns.erase(std::find(Q.Turns.begin(), Q.Turns.end(), &Held));
  Held.clear();
  ++Ended;
  Q.Released.notify_all();
}

bool WriteTurn::covers(const RangeSet &Bytes) const {
  return std::all_of(Bytes.ranges().begin(), Bytes.ranges().end(),
                     [&](HostRange Range) { return Held.contains(Range); });
}
