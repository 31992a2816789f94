; With -fgpu-rdc, a function that other files can call has a plan of its own.
; RUN: %{opt} -passes='print<ferry-access>,ferry-globals,print<ferry-manifest>' -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
target triple = "nvptx64-nvidia-cuda"

; IR: @ferry_directory = weak addrspace(3) global [2 x i64] undef
@gain = external global float
declare void @elsewhere()

; CHECK: export 'exported':
; CHECK-NEXT: @gain: variable
; CHECK-NEXT: read [0, 4)

; A direct call goes to a clone, which takes the address as a parameter.
; CHECK: kernel 'calls_here':
; CHECK-NEXT: frame: 16 bytes, 0 pointers
; CHECK-NEXT: root 'gain': {{.*}} route param
; IR-LABEL: @"calls_here$ferry"(
; IR-NEXT: [[GAIN:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; IR-NEXT: call float @exported{{[0-9]+}}(ptr [[GAIN]])
define ptx_kernel void @calls_here() {
  %value = call float @exported()
  ret void
}

; This kernel reads nothing itself, so it still works if it is launched without the runtime.
; CHECK: kernel 'calls_out':
; CHECK-NEXT: frame: 16 bytes, 1 pointer
; CHECK-NEXT: calls elsewhere
; IR-LABEL: define ptx_kernel void @calls_out() {
; IR-NEXT: call void @elsewhere()
define ptx_kernel void @calls_out() {
  call void @elsewhere()
  ret void
}

; CHECK-NEXT: export 'exported': symbol exported, key 0x
; CHECK-NEXT: frame: 16 bytes, 1 pointer
; CHECK-NEXT: root 'gain': {{.*}} route buffer, frame offset 0
; IR-LABEL: define float @exported() {
; IR-NEXT: [[FRAME:%.*]] = call ptr @ferry_find_frame()
; IR-NEXT: [[POINTER:%.*]] = getelementptr i8, ptr [[FRAME]], i64 0
; IR-NEXT: [[ADDRESS:%.*]] = load ptr, ptr [[POINTER]]
; IR-NEXT: load float, ptr [[ADDRESS]]
define float @exported() {
  %value = load float, ptr @gain
  ret float %value
}

; An export that only calls on is listed, so that the runtime can follow the chain.
; CHECK: export: symbol forwards
; CHECK-NEXT: calls elsewhere
define void @forwards() {
  call void @elsewhere()
  ret void
}

; IR-LABEL: @"calls_out$ferry"(
; IR-SAME: [[DIRECTORY:%[0-9]+]])
; IR-NEXT: store ptr [[DIRECTORY]], ptr addrspace(3) @ferry_directory
; IR: @llvm.nvvm.read.ptx.sreg.gridid()

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31}
!0 = !{!"version", i64 1, !"relocatable", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!20 = !{!"global", ptr @gain, !"key", !"gain", !"name", !"gain", !"type", i64 0}
!30 = !{!"kernel", ptr @calls_here}
!31 = !{!"kernel", ptr @calls_out}
