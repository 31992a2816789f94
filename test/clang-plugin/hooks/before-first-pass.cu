// Under -disable-llvm-passes, which -save-temps implies, Ferry's passes run from a
// pass instrumentation callback. Their changes must be in the IR that Clang
// writes, as text and as bitcode.
// DEFINE: %{compile} = %{minimal} --cuda-device-only -emit-llvm -Xclang -disable-llvm-passes %s -o -
// RUN: %{compile} -S | FileCheck %s
// RUN: %{compile} -c | llvm-dis | FileCheck %s

int Gain;
// CHECK: define {{.*}}@"kernel$ferry"(
extern "C" __global__ void kernel(int *Out) { *Out = Gain; }
