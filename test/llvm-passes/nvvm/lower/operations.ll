; ferry-nvvm-operations expands the operations that LLVM 7 lacks. This test shows
; the shapes, and ../compare.test checks the results on edge values.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-nvvm-operations -S %t/expanded.ll | FileCheck %t/expanded.ll
; RUN: %{unchanged} -passes=ferry-nvvm-operations %t/old.ll

;--- expanded.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define i32 @smax(
; CHECK-NEXT:    [[GREATER:%.*]] = icmp sgt i32 %a, %b
; CHECK-NEXT:    [[MAX:%.*]] = select i1 [[GREATER]], i32 %a, i32 %b
; CHECK-NEXT:    ret i32 [[MAX]]
define i32 @smax(i32 %a, i32 %b) {
  %max = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  ret i32 %max
}

; CHECK-LABEL: define i8 @saturate(
; CHECK-NEXT:    [[SUM:%.*]] = add i8 %a, %b
; CHECK-NEXT:    [[WRAPPED:%.*]] = icmp ult i8 [[SUM]], %a
; CHECK-NEXT:    select i1 [[WRAPPED]], i8 -1, i8 [[SUM]]
define i8 @saturate(i8 %a, i8 %b) {
  %sum = call i8 @llvm.uadd.sat.i8(i8 %a, i8 %b)
  ret i8 %sum
}

; What an expansion creates is expanded in turn: here, a scalar umin.
; CHECK-LABEL: define i32 @reduce(
; CHECK-NEXT:    [[A:%.*]] = extractelement <2 x i32> %v, i64 0
; CHECK-NEXT:    [[B:%.*]] = extractelement <2 x i32> %v, i64 1
; CHECK-NEXT:    [[LESS:%.*]] = icmp ult i32 [[A]], [[B]]
; CHECK-NEXT:    select i1 [[LESS]], i32 [[A]], i32 [[B]]
define i32 @reduce(<2 x i32> %v) {
  %min = call i32 @llvm.vector.reduce.umin.v2i32(<2 x i32> %v)
  ret i32 %min
}

; CHECK-LABEL: define i32 @funnel_shift(
; CHECK-NEXT:    asm "shf.l.wrap.b32 $0, $1, $2, $3;", "=r,r,r,r"(i32 %low, i32 %high, i32 %by)
define i32 @funnel_shift(i32 %high, i32 %low, i32 %by) {
  %shifted = call i32 @llvm.fshl.i32(i32 %high, i32 %low, i32 %by)
  ret i32 %shifted
}

; Only a value that may be poison needs the opaque move.
; CHECK-LABEL: define i32 @freeze(
; CHECK-NEXT:    [[FROZEN:%.*]] = call i32 asm "mov.b32 $0, $1;", "=r,r"(i32 %unknown)
; CHECK-NEXT:    %sum = add i32 [[FROZEN]], %defined
define i32 @freeze(i32 %unknown, i32 noundef %defined) {
  %a = freeze i32 %unknown
  %b = freeze i32 %defined
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: define i1 @hints(
; CHECK-NEXT:    ret i1 %flag
define i1 @hints(i1 %flag) {
  call void @llvm.assume(i1 %flag)
  %likely = call i1 @llvm.expect.i1(i1 %flag, i1 true)
  ret i1 %likely
}

;--- old.ll
; libNVVM has these, or a later pass lowers them.
target triple = "nvptx64-nvidia-cuda"

define void @f(i32 %x, <2 x i32> %v, <2 x half> %h) {
  %bits = call i32 @llvm.ctpop.i32(i32 %x)
  %sum = add <2 x i32> %v, %v
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %packed = call <2 x half> @llvm.fma.v2f16(<2 x half> %h, <2 x half> %h, <2 x half> %h)
  ret void
}
