// With in-memory, fatbinPath() is set to /proc/self/fd/N at the end of the file.
// Clang's code generation must still open it then, and so must Ferry.
// RUN: %{minimal} --cuda-host-only -fplugin-arg-ferry-in-memory=sm_90 -S -emit-llvm %s -o - | FileCheck %s

// Clang embeds the fatbin, which starts with its magic number.
// CHECK: c"P\EDU\BA{{.*}} section ".nv_fatbin"
// Ferry registers the manifest that it has found in there.
// CHECK: call {{.*}}@ferry_register
int Gain;
__global__ void kernel(int *Out) { *Out = Gain; }
