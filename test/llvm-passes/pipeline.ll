; The names that run several passes: ferry-prepare stops before ferry-globals,
; ferry-early runs all that comes before the optimizer, and ferry runs all.

; RUN: split-file --leading-lines %s %t
; DEFINE: %{check-device} = -S %t/device.ll | FileCheck %t/device.ll --check-prefixes
; RUN: %{opt} -passes=ferry-prepare %{check-device}=PREPARE
; RUN: %{opt} -passes=ferry-early %{check-device}=CAPTURED,EARLY --implicit-check-not='{{!ferry\.(module|inferred)}}'
; RUN: %{opt} -passes=ferry %{check-device}=CAPTURED,ALL --implicit-check-not='{{!ferry\.(module|inferred|embed)}}'

; With the plugin loaded, LLVM's default pipelines include the passes.
; RUN: %{opt} -passes='default<O0>' %{check-device}=CAPTURED,ALL

; The annotations are gone afterwards, so a second run does nothing.
; RUN: %{opt} -passes=ferry %t/device.ll -o %t/once.bc
; RUN: %{unchanged} -passes=ferry %t/once.bc

; RUN: %{unchanged} -passes=ferry %t/not-annotated.ll
; RUN: %{unchanged} -passes=ferry-prepare %t/host.ll

;--- device.ll
; The kernel is valid only once the overlay has replaced @read_sensor.
target triple = "nvptx64-nvidia-cuda"

; PREPARE:  @gain = external
; CAPTURED: @ferry_manifest =
; ALL:      @ferry_bitcode =
@gain = external addrspace(1) global float

declare !ferry.inferred !{} float @read_sensor()

define internal float @read_gain() {
  %gain = load float, ptr addrspace(1) @gain
  ret float %gain
}

; PREPARE:       define ptx_kernel void @kernel(
; PREPARE-NEXT:    load float, ptr addrspace(1) @gain
; CAPTURED:      define ptx_kernel void @"kernel$ferry"(
define ptx_kernel void @kernel(ptr %out) {
  %value = call float @read_sensor()
  store float %value, ptr %out
  ret void
}

; PREPARE: !ferry.module =
; EARLY:   !ferry.embed =
!ferry.module = !{!0}
!ferry.types = !{!1}
!ferry.globals = !{!2}
!ferry.kernels = !{!3}
!ferry.overlays = !{!4}
!ferry.inline = !{!5}
!0 = !{!"version", i64 1, !"embed-bitcode", i64 1}
!1 = !{!"name", !"float", !"size", i64 4, !"align", i64 4}
!2 = !{!"global", ptr addrspace(1) @gain, !"key", !"gain", !"type", i64 0}
!3 = !{!"kernel", ptr @kernel}
!4 = !{!"original", ptr @read_sensor, !"overlay", ptr @read_gain}
!5 = !{!"function", ptr @read_gain, !"early", !"always"}

;--- not-annotated.ll
; Without !ferry.module, the call of abort does not become a trap.
target triple = "nvptx64-nvidia-cuda"

declare void @abort()

define ptx_kernel void @kernel() {
  call void @abort()
  unreachable
}

;--- host.ll
; The passes for device code skip a host module.
target triple = "x86_64-unknown-linux-gnu"

declare void @abort()

define void @fail() {
  call void @abort()
  unreachable
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}
