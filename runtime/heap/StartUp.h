//===- StartUp.h - Whether the library is in effect -------------*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_STARTUP_H
#define FERRY_RUNTIME_HEAP_STARTUP_H

namespace ferry::heap {

/// Whether the process was found to use another malloc. Unlike
/// ferry_heap_problem, this never allocates to find out.
bool isKnownBypassed();

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_STARTUP_H
