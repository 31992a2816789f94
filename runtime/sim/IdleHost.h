//===- IdleHost.h - Host functions that no call waits for -------*- C++ -*-===//
//
// Work runs inside a call that waits for it. But a program may wait for a host
// function by its own means, such as a condition variable that the function
// signals. So once the program has made no call for a while, a thread runs the
// host functions that are pending, each after the work that it depends on.
//
//===----------------------------------------------------------------------===//

#ifndef FERRY_SIM_IDLEHOST_H
#define FERRY_SIM_IDLEHOST_H

#include "runtime/sim/Streams.h"

namespace ferry::sim {

/// \p HostFunction must be able to run without the machine's lock.
void runOnceIdle(std::shared_ptr<Work> HostFunction);

} // namespace ferry::sim

#endif // FERRY_SIM_IDLEHOST_H
