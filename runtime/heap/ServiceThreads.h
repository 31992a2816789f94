//===- ServiceThreads.h - Threads that work for a waiting one ---*- C++ -*-===//

#ifndef FERRY_RUNTIME_HEAP_SERVICETHREADS_H
#define FERRY_RUNTIME_HEAP_SERVICETHREADS_H

#include "runtime/format/GuardedPages.h"

namespace ferry::heap {

/// \returns false if the system has no thread to give.
bool startServiceThread();

/// Runs \p Job on another thread, and waits for it. It may be called from a
/// signal handler.
template <typename Function> void serve(Function Job) {
  ferry_heap_serve([](void *Data) { (*static_cast<Function *>(Data))(); },
                   &Job);
}

} // namespace ferry::heap

#endif // FERRY_RUNTIME_HEAP_SERVICETHREADS_H
