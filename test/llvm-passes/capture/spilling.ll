; A frame that does not fit beside the kernel's own arguments goes to device memory.
; RUN: %{opt} -passes='ferry-globals,print<ferry-manifest>' -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
; RUN: sed 's/4088 x i8/4089 x i8/' %s | not %{opt} -passes=ferry-globals -disable-output 2>&1 | FileCheck %s --check-prefix=FULL
target triple = "nvptx64-nvidia-cuda"

@gain = external global float
@manual = external global float

; CHECK-LABEL: kernel 'just_fits':
; CHECK-NEXT: frame: 16 bytes, 0 pointers, data at 0{{$}}
define ptx_kernel void @just_fits(ptr byval([4080 x i8]) %own) {
  %gain = load float, ptr @gain
  ret void
}

; CHECK-LABEL: kernel 'spills':
; CHECK-NEXT: frame: 32 bytes, 1 pointer, data at 16, spilled
; IR-LABEL: @"spills$ferry"(
; IR-SAME: %own, ptr noalias noundef readonly [[FRAME:%[0-9]+]])
; IR-NEXT: [[GAIN:%.*]] = getelementptr i8, ptr [[FRAME]], i64 16
; IR-NEXT: [[POINTER:%.*]] = getelementptr i8, ptr [[FRAME]], i64 0
; IR-NEXT: [[MANUAL:%.*]] = load ptr, ptr [[POINTER]]
; IR-NEXT: load float, ptr [[GAIN]]
; IR-NEXT: load float, ptr [[MANUAL]]
; FULL: error: {{.*}}kernel 'spills' reads host data, but its own arguments leave no room for a pointer in the 4096 bytes
define ptx_kernel void @spills(ptr byval([4088 x i8]) %own) {
  %gain = load float, ptr @gain
  %manual = load float, ptr @manual
  ret void
}

; From PTX 8.1 and sm_70 on, CUDA allows 32,764 bytes of parameters.
; CHECK-LABEL: kernel 'newer_ptx':
; CHECK-NEXT: frame: 16 bytes, 0 pointers, data at 0{{$}}
define ptx_kernel void @newer_ptx(ptr byval([32736 x i8]) %own) "target-cpu"="sm_70" "target-features"="+ptx81" {
  %gain = load float, ptr @gain
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20, !21}
!ferry.kernels = !{!30, !31, !32}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!20 = !{!"global", ptr @gain, !"key", !"gain", !"type", i64 0}
!21 = !{!"global", ptr @manual, !"key", !"manual", !"type", i64 0, !"manual", i64 1}
!30 = !{!"kernel", ptr @just_fits}
!31 = !{!"kernel", ptr @spills}
!32 = !{!"kernel", ptr @newer_ptx}
