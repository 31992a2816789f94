// Ferry stores its attributes in a SwiftAttrAttr. Clang must copy one to an
// instantiation, keep it in a precompiled header, and emit nothing for it.
// DEFINE: %{compile} = %{minimal} --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only
// DEFINE: %{expect} = FileCheck %s --implicit-check-not=ferry:: --implicit-check-not=llvm.global.annotations
// RUN: %{compile} -include %s %s -o - | %{expect}
// RUN: %{compile} -Xclang -emit-pch %s -o %t.pch
// RUN: %{compile} -Xclang -include-pch -Xclang %t.pch %s -o - | %{expect}

#ifndef SAW_HEADER
#define SAW_HEADER
template <class T> [[ferry::forceinline]] __device__ T twice(T X) {
  return X + X;
}
using Value = int;
#else
// CHECK: !ferry.inline = !{![[NOTE:[0-9]+]]}
// CHECK: ![[NOTE]] = {{.*}}@_Z5twiceIiET_S0_, {{.*}}!"force", i64 1
__global__ void kernel(Value *Out) { *Out = twice(*Out); }
#endif
