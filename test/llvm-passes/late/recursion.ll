; ferry-recursion checks the stack once in each cycle of calls that an ordinary
; function is on or leads to, and describes the frames in the manifest.

; RUN: split-file --leading-lines %s %t && cd %t
; RUN: %{opt} -passes='ferry,print<ferry-manifest>' -S mutual.ll 2>manifest | FileCheck mutual.ll
; RUN: FileCheck mutual.ll --check-prefix=MANIFEST < manifest
; RUN: %{opt} -passes=ferry -S stock.ll | FileCheck stock.ll --implicit-check-not=ferry

;--- mutual.ll
target triple = "nvptx64-nvidia-cuda"

; MANIFEST:      kernel 'kernel': {{.*}}recurses
; MANIFEST:      stack frame 0 'odd': size 256, calls-guarded
; MANIFEST-NEXT: stack frame 1 'even': size 356, guarded, calls frame 0
define ptx_kernel void @kernel() {
  call void @even()
  ret void
}

; CHECK-LABEL: define void @even(
; CHECK:         [[FLOOR:%.*]] = load i64, ptr addrspace(1) @ferry_stack_floor
; CHECK-NEXT:    icmp ult i64 %{{.*}}, [[FLOOR]]
; CHECK:         call void @__assertfail(
; CHECK:         call void @odd()
define void @even() {
  %scratch = alloca [100 x i8]
  call void @odd()
  ret void
}

; CHECK-LABEL: define void @odd(
; CHECK-NEXT:    call void @even()
define void @odd() !ferry.inferred !{} {
  call void @even()
  ret void
}

; CHECK-LABEL: define weak_odr ptx_kernel void @ferry_set_up(
; CHECK:         store i64 %{{.*}}, ptr addrspace(1) @ferry_stack_floor

!ferry.module = !{!0}
!ferry.kernels = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"kernel", ptr @kernel}

;--- stock.ll
; Clang compiles this without Ferry, so it stays as it is.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel() {
  call void @again()
  ret void
}

; CHECK-LABEL: define void @again(
; CHECK-NEXT:    call void @again()
define void @again() {
  call void @again()
  ret void
}

!ferry.module = !{!0}
!ferry.kernels = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"kernel", ptr @kernel}
