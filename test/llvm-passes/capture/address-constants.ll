; A constant that holds the address of a host variable is built on the kernel's stack.
; RUN: %{opt} -passes=ferry-globals -S %s | FileCheck %s --implicit-check-not=@gain --implicit-check-not=@pointer
; RUN: sed 's/internal constant/internal global/' %s | not %{opt} -passes=ferry-globals -disable-output 2>&1 | FileCheck %s --check-prefix=MUTABLE
; MUTABLE: the device variable 'pointer' starts out with the address of 'gain'
target triple = "nvptx64-nvidia-cuda"

@gain = external global float
@pointer = internal constant ptr @gain

; CHECK: @"read$ferry"(
; CHECK-NEXT: [[GAIN:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; CHECK-NEXT: [[POINTER:%.*]] = alloca ptr
; CHECK-NEXT: store ptr [[GAIN]], ptr [[POINTER]]
; CHECK-NEXT: %at = load ptr, ptr [[POINTER]]
define ptx_kernel void @read() {
  %at = load ptr, ptr @pointer
  %value = load float, ptr %at
  ret void
}

; A function that is called through a pointer finds the constant's address in a cell that all
; threads share, so the constant is in shared memory too.
; CHECK: @"indirect$ferry"(
; CHECK-NOT: alloca
; CHECK: store ptr {{.*}}@ferry_constant
define ptx_kernel void @indirect(i1 %which) {
  %callee = select i1 %which, ptr @get, ptr null
  call void %callee()
  ret void
}

define internal void @get() {
  %at = load ptr, ptr @pointer
  %value = load float, ptr %at
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!20 = !{!"global", ptr @gain, !"key", !"gain", !"type", i64 0}
!30 = !{!"kernel", ptr @read}
!31 = !{!"kernel", ptr @indirect}
