//===- Signals.h - The handler for faults, and the program's own -*- C++
//-*-===//

#ifndef FERRY_RUNTIME_HEAP_SIGNALS_H
#define FERRY_RUNTIME_HEAP_SIGNALS_H

namespace ferry::heap {

/// From this call on, the program's handler for SIGSEGV gets only the faults
/// that are not on guarded pages.
bool installFaultHandler();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_SIGNALS_H
