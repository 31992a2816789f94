//===- Service.h - Run code on one of libferry_heap's threads ---*- C++ -*-===//

#ifndef FERRY_RUNTIME_RESIDENT_SERVICE_H
#define FERRY_RUNTIME_RESIDENT_SERVICE_H

#include "runtime/format/GuardedPages.h"

namespace ferry::rt {

/// Waits for \p Job, which may change its thread's current device.
template <class Function> void serve(Function Job) {
  ferry_heap_serve([](void *Data) { (*static_cast<Function *>(Data))(); },
                   &Job);
}

} // namespace ferry::rt

#endif // FERRY_RUNTIME_RESIDENT_SERVICE_H
