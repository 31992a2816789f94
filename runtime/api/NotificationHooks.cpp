//===- NotificationHooks.cpp - The hooks that follow other calls ----------===//

#include "runtime/capture/KernelLimits.h"
#include "runtime/memory/AddressKinds.h"
#include "runtime/memory/KernelOutput.h"

using namespace ferry::rt;

FERRY_EXPORT void ferry_after_waiting() { flushErrorLogs(); }

/// The host may get the address of what was freed.
FERRY_EXPORT void ferry_after_freeing() {
  forgetDeviceAddresses();
  flushErrorLogs();
}

FERRY_EXPORT void ferry_after_setting_limit() { followStackLimit(); }
