//===- Signals.h - The handler for faults -----------------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_SIGNALS_H
#define FERRY_RUNTIME_HEAP_SIGNALS_H

#include <csignal>

namespace ferry::heap {

/// From this call on, the program's handler for SIGSEGV gets only the faults
/// that are not on guarded pages.
bool installFaultHandler();
/// The mask that Linux gets for one of the program's. It never blocks SIGSEGV.
sigset_t toRealMask(sigset_t Mask);
/// Corrects this thread's mask, which has been set behind the library's back.
void admitFaults();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_SIGNALS_H
