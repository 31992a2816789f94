; A module whose kernels reach no host data stays as it is, but for the annotations.
; RUN: %{unchanged} -passes=ferry-globals %s
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@device = addrspace(1) externally_initialized global float 0.0
@promoted = addrspace(4) constant float 2.0
@callback = addrspace(1) global ptr @helper

define float @helper(ptr %at) {
  %value = load float, ptr %at
  ret float %value
}

; CHECK-DAG: kernel 'plain': not analyzed
define ptx_kernel void @plain(ptr %callee) {
  %value = call float %callee(ptr addrspacecast (ptr addrspace(4) @promoted to ptr))
  store float %value, ptr addrspace(1) @device
  ret void
}

; This one is analyzed, as its argument holds a reference. It reads only the number beside that.
; CHECK-DAG: %f: argument
define ptx_kernel void @unused_capture(ptr byval({ float, ptr }) %f) {
  %variable = alloca ptr
  store ptr %f, ptr %variable
  %at = load ptr, ptr %variable
  %value = call float @helper(ptr %at)
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"reference", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!12 = !{!"kind", !"record", !"size", i64 16, !"fields", !{!{!"type", i64 0}, !{!"bit-offset", i64 64, !"type", i64 1}}}
!20 = !{!"global", ptr addrspace(4) @promoted, !"lives", !"promoted"}
!30 = !{!"kernel", ptr @plain}
!31 = !{!"kernel", ptr @unused_capture, !"arguments", !{!{!"name", !"f", !"type", i64 2}}}
