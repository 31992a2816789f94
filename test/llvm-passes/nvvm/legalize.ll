; ferry-legalize-nvvm runs all the passes that lower/ tests one at a time.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-legalize-nvvm -S %t/kernel.ll | FileCheck %t/kernel.ll --implicit-check-not=llvm.exp
; RUN: not %{opt} -passes=ferry-legalize-nvvm -disable-output %t/host.ll 2>&1 | FileCheck %t/host.ll
; RUN: %{unchanged} -passes=ferry-legalize-nvvm %t/legal.ll

;--- kernel.ll
; Each pass lowers what those before it create. The vector is split into lanes,
; each lane calls libdevice in float, and the conversions become inline PTX.
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK:         asm "{{.*}}cvt.f32.f16
; CHECK:         call float @__nv_expf(
; CHECK:         asm "{{.*}}cvt.rn.f16.f32
; CHECK:         call float @__nv_expf(
; CHECK:       = !{ptr @kernel, !"kernel", i32 1}
define ptx_kernel void @kernel(ptr %out, <2 x half> %x) {
  %powers = call <2 x half> @llvm.exp.v2f16(<2 x half> %x)
  store <2 x half> %powers, ptr %out
  ret void
}

;--- host.ll
; CHECK: error: ferry: libNVVM takes IR for nvptx64-nvidia-cuda, but the target triple of '{{.*}}host.ll' is 'x86_64-unknown-linux-gnu'
target triple = "x86_64-unknown-linux-gnu"

;--- legal.ll
target triple = "nvptx64-nvidia-cuda"

define i32 @index(i32 %base) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %index = add i32 %base, %thread
  ret i32 %index
}

!nvvm.annotations = !{}
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
