//===- WriteTurn.h - Launches that write take turns -------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_CAPTURE_WRITETURN_H
#define FERRY_RUNTIME_CAPTURE_WRITETURN_H

#include "runtime/support/HostRanges.h"

#include <cstdint>

namespace ferry::rt {

/// The right to copy some host bytes to a device and to write them back. Two
/// launches that held it at once would each lose the other's updates.
class WriteTurn {
public:
  WriteTurn() = default;
  ~WriteTurn() { release(); }
  WriteTurn(const WriteTurn &) = delete;
  WriteTurn &operator=(const WriteTurn &) = delete;

  /// How many turns have ended in this process.
  static uint64_t countEnded();
  /// Whether no turn is held or waited for.
  static bool isIdle();

  /// Gives up what it holds, and waits until no other turn overlaps \p Bytes.
  void acquire(const RangeSet &Bytes);
  void release();
  bool covers(const RangeSet &Bytes) const;

private:
  RangeSet Held;
};

} // namespace ferry::rt

#endif // FERRY_RUNTIME_CAPTURE_WRITETURN_H
