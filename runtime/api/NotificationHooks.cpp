//===- NotificationHooks.cpp - The hooks that follow other calls ----------===//

#include "runtime/capture/KernelLimits.h"
#include "runtime/memory/AddressKinds.h"
#include "runtime/memory/KernelOutput.h"
#include "runtime/registry/Registry.h"

using namespace ferry::rt;

FERRY_EXPORT void ferry_after_waiting() { flushErrorLogs(); }

/// The host may get the address of what was freed.
FERRY_EXPORT void ferry_after_freeing() {
  forgetDeviceAddresses();
  flushErrorLogs();
}

FERRY_EXPORT void ferry_after_setting_limit() {
  // A kernel has no plan if its file has been unloaded.
  for (const void *Kernel : recursiveKernels())
    if (const Plan *P = nullptr; !findPlan(Kernel, P) && P)
      followStackLimit(*P);
}
