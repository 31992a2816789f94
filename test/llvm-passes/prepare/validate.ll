; ferry-validate reports each thing that a kernel can reach and the device cannot
; run. The plugin tags a host function that device code names !ferry.inferred.

; RUN: split-file --leading-lines %s %t
; RUN: not %{opt} -passes=ferry-validate -disable-output %t/reached.ll 2>&1 | FileCheck %t/reached.ll
; RUN: not %{opt} -passes=ferry-validate -disable-output %t/unsupported.ll 2>&1 | FileCheck %t/unsupported.ll
; RUN: not %{opt} -passes=ferry-validate -disable-output %t/address.ll 2>&1 | FileCheck %t/address.ll
; RUN: %{opt} -passes=ferry-validate -S %t/dead.ll | FileCheck %t/dead.ll
; RUN: %{opt} -passes=ferry-validate -S %t/before-trap.ll | FileCheck %t/before-trap.ll
; RUN: %{unchanged} -passes=ferry-validate %t/stock.ll
; RUN: %{unchanged} -passes=ferry-validate %t/relocatable.ll

;--- reached.ll
; CHECK:      error: {{.*}}ferry: device code in 'kernel' reaches 'log_line', which has no body that can run there
; CHECK-NEXT:   in 'helper'
; CHECK-NEXT:   called from 'kernel'
; CHECK-NEXT:   to fix this, include its definition {{.*}} write a __device__ function to stand for 'log_line', and mark it {{\[\[}}ferry::overlay(log_line)]]
target triple = "nvptx64-nvidia-cuda"

declare !ferry.inferred !{} void @log_line()

define void @helper() {
  call void @log_line()
  ret void
}

define ptx_kernel void @kernel() {
  call void @helper()
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- unsupported.ll
; The plugin leaves such a call in the place of a construct that it cannot
; compile. The fix names the function around it.
; CHECK: error: {{.*}}ferry: device code in 'kernel' reaches inline assembly for the host
; CHECK: to fix this, write a __device__ function to stand for 'helper'
target triple = "nvptx64-nvidia-cuda"

declare void @"ferry.unsupported: inline assembly for the host"()

define void @helper() {
  call void @"ferry.unsupported: inline assembly for the host"()
  ret void
}

define ptx_kernel void @kernel() {
  call void @helper()
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- address.ll
; A function whose address escapes may be called.
; CHECK: error: {{.*}}ferry: device code in 'kernel' reaches 'log_line'
target triple = "nvptx64-nvidia-cuda"

declare !ferry.inferred !{} void @log_line()

define ptx_kernel void @kernel(ptr %out) {
  store ptr @log_line, ptr %out
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- dead.ll
; A call that constant propagation shows to be dead becomes a trap. The rest of
; the function is not optimized.
target triple = "nvptx64-nvidia-cuda"

; CHECK: [[MESSAGE:@.*]] = private {{.*}} c"ferry: the kernel reached 'log_line', which has no body that can run there\00"

declare !ferry.inferred !{} void @log_line()

; CHECK-LABEL: define void @helper(
; CHECK-NEXT:    br i1 %verbose, label %log, label %done
; CHECK:       log:
; CHECK-NEXT:    call void @__assertfail(ptr [[MESSAGE]],
; CHECK-NEXT:    call void @llvm.trap()
; CHECK-NEXT:    unreachable
define void @helper(i1 %verbose) noinline optnone {
  br i1 %verbose, label %log, label %done
log:
  call void @log_line()
  br label %done
done:
  ret void
}

define ptx_kernel void @kernel() {
  call void @helper(i1 false)
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- before-trap.ll
; A call is allowed on a path that always traps, and the trap moves up to it.
target triple = "nvptx64-nvidia-cuda"

; CHECK: [[MESSAGE:@ferry_text]] = private {{.*}} c"bad index\00"
@reason = constant [10 x i8] c"bad index\00"

declare !ferry.inferred !{} void @log_line()
declare void @__assertfail(ptr, ptr, i32, ptr, i64)

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK-NEXT:    call void @__assertfail(ptr [[MESSAGE]],
; CHECK-NEXT:    call void @llvm.trap()
; CHECK-NEXT:    unreachable
define ptx_kernel void @kernel() {
  call void @log_line()
  call void @__assertfail(ptr @reason, ptr null, i32 0, ptr null, i64 1)
  unreachable
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- stock.ll
; In a file that stock Clang accepts, an undefined function is left to ptxas.
target triple = "nvptx64-nvidia-cuda"

declare void @elsewhere()

define ptx_kernel void @kernel() {
  call void @elsewhere()
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- relocatable.ll
; With -fgpu-rdc, another file may define a __device__ function.
target triple = "nvptx64-nvidia-cuda"

declare void @elsewhere()

define void @ordinary() !ferry.inferred !{} {
  call void @elsewhere()
  ret void
}

define ptx_kernel void @kernel() {
  call void @ordinary()
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1, !"relocatable", i64 1}
