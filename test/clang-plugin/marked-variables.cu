// The host compilation lists the [[ferry::writeback]] variables of a file, even
// if it has no kernel, and also those from a precompiled header.
// Assumption: such a header keeps a poisoned identifier.
// DEFINE: %{compile} = %{minimal} --cuda-host-only -S -emit-llvm
// RUN: %{compile} -include %s %s -o - | FileCheck %s
// RUN: %{compile} -Xclang -emit-pch %s -o %t.pch
// RUN: %{compile} -Xclang -include-pch -Xclang %t.pch %s -o - | FileCheck %s

// CHECK:      @ferry.variables = private constant [5 x
// CHECK-SAME: { ptr @Defined, ptr null, ptr null }
// CHECK-SAME: { ptr @Used, ptr null, ptr null }
// CHECK-SAME: { ptr @Rows, ptr null, ptr null }
// CHECK-SAME: { ptr @_ZZ4keptvE5Value, ptr @_ZGVZ4keptvE5Value, ptr null }
// CHECK-SAME: { ptr @Holders, ptr null, ptr null }]
// CHECK:      @ferry.containers = {{.*}} ptr @_ZN5ferry6detail8contentsI3RowE
// CHECK:      @ferry.marked = {{.*}} ptr @ferry.variables, ptr null, ptr @ferry.containers }
// CHECK:      @ferry.module = {{.*}} { i64 4, i64 0, ptr null, i64 0, ptr @ferry.marked, ptr null, ptr null }
// CHECK:      declare extern_weak void @ferry_register__link_with_libferry_rt(

#ifndef SAW_HEADER
#define SAW_HEADER
#include <ferry/ferry.h>

struct Row {
  int *Data;
};
template <> struct ferry::container_traits<Row> {
  using element_type = int;
  static const int *data(const Row &R) { return R.Data; }
  static int size(const Row &) { return 1; }
};
struct Holder {
  [[ferry::writeback]] int Member;
};

[[ferry::writeback]] int Defined;
[[ferry::writeback]] extern int Used, Unused;
[[ferry::writeback]] Row Rows[2];
[[ferry::writeback]] thread_local int PerThread;
inline int &kept() {
  [[ferry::writeback]] static int Value = Used;
  return Value;
}
#else
Holder Holders[2];
__device__ Holder OnDevice;
int Plain = kept();
#endif
