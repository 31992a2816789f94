; A function that is called through a pointer keeps its signature, and finds the address in shared memory.
; RUN: %{opt} -passes=ferry-globals -S %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK: @ferry_slot = internal addrspace(3) global ptr undef
@gain = external global float
@callback = addrspace(1) global ptr @outer

; Its own callees get a parameter, as usual.
; CHECK: define internal float @inner(ptr [[PARAMETER:%.*]]) {
; CHECK-NEXT: load float, ptr [[PARAMETER]]
define float @inner() {
  %value = load float, ptr @gain
  ret float %value
}

; CHECK: define float @outer() {
; CHECK-NEXT: [[LOADED:%.*]] = load ptr, ptr addrspace(3) @ferry_slot
; CHECK-NEXT: call float @inner(ptr [[LOADED]])
define float @outer() {
  %value = call float @inner()
  ret float %value
}

; CHECK: @"may_call$ferry"(
; CHECK-NEXT: [[GAIN:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; CHECK-NEXT: store ptr [[GAIN]], ptr addrspace(3) @ferry_slot
; CHECK-NEXT: call float %callee()
define ptx_kernel void @may_call(ptr %callee) {
  %value = call float %callee()
  ret void
}

; A call of another type cannot reach it, so this kernel needs no carrier.
; CHECK-NOT: other_type$ferry
; CHECK: define ptx_kernel void @other_type(ptr %callee) {
; CHECK-NEXT: call i32 %callee()
define ptx_kernel void @other_type(ptr %callee) {
  %value = call i32 %callee()
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!20 = !{!"global", ptr @gain, !"key", !"gain", !"type", i64 0}
!30 = !{!"kernel", ptr @may_call}
!31 = !{!"kernel", ptr @other_type}
