; ferry-library-late supplies the C library's functions that are still called
; after the optimizer, if ferry-library has asked for that with !ferry.library.

; RUN: split-file --leading-lines %s %t && cd %t
; RUN: %{opt} -passes=ferry-library-late -S called.ll | FileCheck called.ll --implicit-check-not=@llvm.pow --implicit-check-not=@__nv_powf
; RUN: %{opt} -passes=ferry-library,instcombine,ferry-library-late -S folded.ll \
; RUN:   | FileCheck folded.ll --implicit-check-not=define
; RUN: %{unchanged} -passes=ferry-library-late no-request.ll

;--- libdevice.ll
; This stands in for the toolkit's libdevice.
define float @__nv_powf(float %x, float %y) {
  %power = fdiv float %x, %y
  ret float %power
}

;--- called.ll
; No optimizer follows, so the pass itself inlines libdevice's function, and then
; deletes it.
target triple = "nvptx64-nvidia-cuda"

; CHECK:      define float @power(
; CHECK:        [[POWER:%.*]] = fdiv float
; CHECK-NEXT:   ret float [[POWER]]
define float @power(float %x, float %y) {
  %power = call float @llvm.pow.f32(float %x, float %y)
  ret float %power
}

; CHECK-NOT: !ferry.library
!ferry.library = !{!0}
!0 = !{!"libdevice.ll"}

;--- folded.ll
; The optimizer has folded the call, so nothing is linked.
target triple = "nvptx64-nvidia-cuda"

; CHECK:      define float @square(
; CHECK-NEXT:   fmul float %x, %x
define float @square(float %x) {
  %power = call float @llvm.pow.f32(float %x, float 2.0)
  ret float %power
}

; CHECK-NOT: !ferry.library
!ferry.module = !{!0}
!0 = !{!"version", i64 1, !"libdevice", !"libdevice.ll"}

;--- no-request.ll
target triple = "nvptx64-nvidia-cuda"

define float @power(float %x, float %y) {
  %power = call float @llvm.pow.f32(float %x, float %y)
  ret float %power
}
