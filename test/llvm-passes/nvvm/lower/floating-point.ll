; ferry-nvvm-floating-point keeps libNVVM from fusing what the IR does not allow
; it to, and calls libdevice for the math that libNVVM lacks.

; RUN: split-file --leading-lines %s %t
; DEFINE: %{floating-point} = %{opt} -passes=ferry-nvvm-floating-point -S
; RUN: %{floating-point} %t/mixed.ll | FileCheck %t/mixed.ll
; RUN: %{floating-point} %t/math.ll | FileCheck %t/math.ll
; RUN: %{unchanged} -passes=ferry-nvvm-floating-point %t/strict.ll

;--- mixed.ll
; One operation may be fused, so libNVVM may fuse in the whole module. The others
; get an explicit rounding, which for float also names the denormal mode.
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @f(
; CHECK-NEXT:    %fusible = fmul contract float %x, %x
; CHECK-NEXT:    call float @legacy.llvm.nvvm.add.rn.ftz.f(float %fusible, float %x)
; CHECK-NEXT:    call double @legacy.llvm.nvvm.mul.rn.d(double %y, double %y)
define void @f(float %x, double %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %fusible = fmul contract float %x, %x
  %sum = fadd float %fusible, %x
  %product = fmul double %y, %y
  ret void
}

;--- math.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @libdevice(
; CHECK-NEXT:    call double @__nv_sin(double %y)
; CHECK-NEXT:    call float @__nv_fast_sinf(float %x)
; CHECK-NEXT:    call float @__nv_fmodf(float %x, float 3.0
define void @libdevice(float %x, double %y) {
  %exact = call double @llvm.sin.f64(double %y)
  %rough = call afn float @llvm.sin.f32(float %x)
  %rest = frem float %x, 3.0
  ret void
}

; CHECK-LABEL: define half @through_float(
; CHECK-NEXT:    [[WIDE:%.*]] = fpext half %x to float
; CHECK-NEXT:    [[POWER:%.*]] = call float @__nv_expf(float [[WIDE]])
; CHECK-NEXT:    fptrunc float [[POWER]] to half
define half @through_float(half %x) {
  %power = call half @llvm.exp.f16(half %x)
  ret half %power
}

; CHECK-LABEL: define void @older_forms(
; CHECK-NEXT:    fsub float -0.000000e+00, %x
; CHECK-NEXT:    call float @llvm.fma.f32(float %x, float %x, float %x)
; CHECK-NEXT:    call float @llvm.rint.f32(float %x)
define void @older_forms(float %x) {
  %negated = fneg float %x
  %fused = call float @llvm.fmuladd.f32(float %x, float %x, float %x)
  %even = call float @llvm.roundeven.f32(float %x)
  ret void
}

;--- strict.ll
; Nothing may be fused, which an option of libNVVM can say.
target triple = "nvptx64-nvidia-cuda"

define float @f(float %x) {
  %product = fmul float %x, %x
  %sum = fadd float %product, %x
  %root = call float @llvm.sqrt.f32(float %sum)
  ret float %root
}
