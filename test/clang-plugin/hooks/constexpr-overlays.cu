// ConstexprOverlays gives 'size' a constexpr body that calls its overlay, and
// tells a use from a redeclaration by the depth of Sema::ExprEvalContexts.
// RUN: %{minimal} --cuda-host-only -S -emit-llvm %s -o - | FileCheck %s

int size(int);
[[ferry::overlay(size, "executable")]] constexpr int knownSize(int X) {
  return X + 1;
}

// These uses are one evaluation context deeper than the file.
static_assert(size(1) == 2);
int Table[size(2)];
// CHECK: @Table = {{.*}}[3 x i32]

// A redeclaration would conflict with a constexpr function.
int size(int);

// Code generation must see the function as it was written.
// CHECK-LABEL: define {{.*}}@_Z4sizei(
// CHECK: mul nsw i32 {{.*}}, 100
int size(int X) { return X * 100; }
static_assert(size(3) == 4);

// CHECK-LABEL: define {{.*}}@_Z6callerv(
// CHECK: call {{.*}}@_Z4sizei(i32 noundef 4)
int caller() { return size(4); }

// An inline function is emitted last, and must have its own body back by then.
// CHECK-LABEL: define {{.*}}@_Z5widthi(
// CHECK: mul nsw i32 {{.*}}, 200
inline int width(int X) { return X * 200; }
[[ferry::overlay(width, "executable")]] constexpr int knownWidth(int X) {
  return X + 2;
}
static_assert(width(1) == 3);
int (*Width)(int) = width;
