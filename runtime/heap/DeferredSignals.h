//===- DeferredSignals.h - Handlers that wait for a launch ------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_DEFERREDSIGNALS_H
#define FERRY_RUNTIME_HEAP_DEFERREDSIGNALS_H

#include <csignal>

namespace ferry::heap {

/// Whether \p Signal is one with which users, timers and batch systems
/// interrupt a program.
bool isDeferrable(int Signal);
/// Does `sigaction` for such a signal.
int setDeferrableAction(int Signal, const struct sigaction *New,
                        struct sigaction *Old);

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_DEFERREDSIGNALS_H
