//===- ServiceThreads.h - Threads that work for a waiting one ---*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_SERVICETHREADS_H
#define FERRY_RUNTIME_HEAP_SERVICETHREADS_H

#include "runtime/format/GuardedPages.h"

namespace ferry::heap {

/// \returns false if the system has no thread to give.
bool startServiceThread();

using format::serve;

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_SERVICETHREADS_H
