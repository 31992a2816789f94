// With in-memory, DriverCommandLine reads the driver's arguments from /proc. Only
// they have the options for the device side.
// DEFINE: %{both} = %{minimal} --cuda-host-only -fplugin-arg-ferry-in-memory=sm_90 \
// DEFINE:   -Xarch_device -DFROM_DRIVER=7 -fsyntax-only %s

// The driver is this process, or else its parent.
// RUN: %{both} -fintegrated-cc1 2>&1 | FileCheck %s
// RUN: %{both} -fno-integrated-cc1 2>&1 | FileCheck %s

#ifdef __CUDA_ARCH__
static_assert(FROM_DRIVER == 7);
// CHECK: warning: the device side was compiled
#warning the device side was compiled
#endif
