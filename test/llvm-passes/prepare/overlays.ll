; ferry-overlays puts each overlay in the place of its original.
;
; split-file writes each part below to a file of its own, which holds both the
; input and its checks.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-overlays -S %t/uses.ll | FileCheck %t/uses.ll
; RUN: %{opt} -passes=ferry-overlays -S %t/chain.ll | FileCheck %t/chain.ll
; RUN: not %{opt} -passes=ferry-overlays -disable-output %t/signature.ll 2>&1 | FileCheck %t/signature.ll
; RUN: not %{opt} -passes=ferry-overlays -disable-output %t/missing.ll 2>&1 | FileCheck %t/missing.ll
; RUN: %{unchanged} -passes=ferry-overlays %t/wrapper.ll

;--- uses.ll
; Both calls and addresses are redirected.
target triple = "nvptx64-nvidia-cuda"

; CHECK: @table = constant [1 x ptr] [ptr @fast]
@table = constant [1 x ptr] [ptr @slow]

declare i32 @slow(i32)
declare i32 @fast(i32)

; CHECK-LABEL: define i32 @caller(
; CHECK-NEXT:    %y = call i32 @fast(i32 %x)
; CHECK-NEXT:    store ptr @fast, ptr %out
define i32 @caller(i32 %x, ptr %out) {
  %y = call i32 @slow(i32 %x)
  store ptr @slow, ptr %out
  ret i32 %y
}

; The pass removes the annotation that it has acted on.
; CHECK-NOT: !ferry.overlays
!ferry.module = !{!0}
!ferry.overlays = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"original", ptr @slow, !"overlay", ptr @fast}

;--- chain.ll
; An overlay may have an overlay, and the order of the annotations is free.
target triple = "nvptx64-nvidia-cuda"

declare void @slow()
declare void @fast()
declare void @fastest()

; CHECK-LABEL: define void @caller(
; CHECK-NEXT:    call void @fastest()
; CHECK-NEXT:    call void @fastest()
define void @caller() {
  call void @slow()
  call void @fast()
  ret void
}

!ferry.module = !{!0}
!ferry.overlays = !{!1, !2}
!0 = !{!"version", i64 1}
!1 = !{!"original", ptr @fast, !"overlay", ptr @fastest}
!2 = !{!"original", ptr @slow, !"overlay", ptr @fast}

;--- signature.ll
; CHECK: error: ferry: the overlay of 'slow' is missing, or has another signature
target triple = "nvptx64-nvidia-cuda"

declare i32 @slow(i32)
declare i32 @fast(float)

!ferry.module = !{!0}
!ferry.overlays = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"original", ptr @slow, !"overlay", ptr @fast}

;--- missing.ll
; CHECK: error: ferry: the overlay of 'slow' is missing, or has another signature
target triple = "nvptx64-nvidia-cuda"

declare i32 @slow(i32)

!ferry.module = !{!0}
!ferry.overlays = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"original", ptr @slow}

;--- wrapper.ll
; The overlay fast(), and a lambda inside it, go on calling the original.
target triple = "nvptx64-nvidia-cuda"

declare void @_Z4slowv()

define void @_Z4fastv() {
  call void @_Z4slowv()
  ret void
}

define void @_ZZ4fastvENKUlvE_clEv(ptr %this) {
  call void @_Z4slowv()
  ret void
}

!ferry.module = !{!0}
!ferry.overlays = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"original", ptr @_Z4slowv, !"overlay", ptr @_Z4fastv}
