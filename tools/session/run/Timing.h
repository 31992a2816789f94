//===- Timing.h - The loop of %timeit ---------------------------*- C++ -*-===//

#ifndef FERRY_TOOLS_SESSION_RUN_TIMING_H
#define FERRY_TOOLS_SESSION_RUN_TIMING_H

#include "tools/session/run/Requests.h"

namespace ferry::repl {

/// Calls \p Statement many times, between events on the device.
/// \returns a line with the time of one call, or nothing if a launch failed.
std::string timeRepeatedly(void (*Statement)(), Repetition Wanted,
                           bool OnSimulator);

} // namespace ferry::repl

#endif // FERRY_TOOLS_SESSION_RUN_TIMING_H
