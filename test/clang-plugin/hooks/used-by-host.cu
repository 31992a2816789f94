// In a HostDeviceScope, Sema would record each device variable that a kernel
// names as used by the host. Clang gives such a variable an external name under
// -fgpu-rdc, so the names show whether that record was discarded.
// RUN: %{minimal} -fgpu-rdc -cuid=a --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only %s -o - \
// RUN:   | FileCheck %s

// CHECK-DAG: @_ZL8InKernel = internal
// CHECK-DAG: @_ZL6OnHost__static__{{[0-9a-f]+}} =
static __device__ int InKernel, OnHost;

__global__ void kernel() { InKernel += OnHost; }
void *address() { return &OnHost; }
