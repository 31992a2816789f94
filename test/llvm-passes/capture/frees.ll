; With heap.cfg, a kernel that frees its copy of host memory traps before the device's heap sees the pointer.
; DEFINE: %{capture} = %{opt} -passes='ferry-globals,print<ferry-manifest>' -S
; RUN: %{capture} %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
; RUN: sed 's/"heap", i64 1/"heap", i64 0/' %s | %{capture} 2>&1 | FileCheck %s --check-prefix=PLAIN --implicit-check-not=ferry_free
target triple = "nvptx64-nvidia-cuda"

declare ptr @malloc(i64)
declare void @free(ptr)

; CHECK-LABEL: kernel 'frees_argument':
; CHECK: root '(the bounds of the buffer)': {{.*}} route param, frame offset 0
; CHECK: link: to node [[BLOCK:[0-9]]], {{.*}} by-value
; CHECK-NEXT: node [[BLOCK]]: {{.*}} in-block, freed
; IR: [[MESSAGE:@.*]] = {{.*}} c"ferry: the kernel freed or resized host memory\00"
; IR-LABEL: define {{.*}} @"frees_argument$ferry"(
; IR-NEXT: [[FRAME:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; IR-NEXT: call void @ferry_free(ptr %block, ptr [[FRAME]])
; PLAIN-LABEL: define ptx_kernel void @frees_argument(
; PLAIN-NEXT: call void @free(ptr %block)
define ptx_kernel void @frees_argument(ptr %block) {
  call void @free(ptr %block)
  ret void
}

; No pointer from the host gets to this call, so the kernel needs neither the bounds nor a carrier.
; CHECK-NOT: frees_own$ferry
; IR-LABEL: define ptx_kernel void @frees_own(
; IR: call void @ferry_free(ptr %block, ptr null)
define ptx_kernel void @frees_own() {
  %block = call ptr @malloc(i64 4)
  call void @free(ptr %block)
  ret void
}

; IR-LABEL: define internal void @ferry_free(
; IR-SAME: ptr [[POINTER:%.*]], ptr [[BOUNDS:%.*]])
; IR-NEXT: [[NO_BOUNDS:%.*]] = icmp eq ptr [[BOUNDS]], null
; IR-NEXT: br i1 [[NO_BOUNDS]], label %[[OWN:.*]], label
; IR: [[START:%.*]] = load i64, ptr [[BOUNDS]]
; IR: [[SIZE:%.*]] = load i64
; IR-NEXT: [[ADDRESS:%.*]] = ptrtoint ptr [[POINTER]] to i64
; IR-NEXT: [[OFFSET:%.*]] = sub i64 [[ADDRESS]], [[START]]
; IR-NEXT: [[INSIDE:%.*]] = icmp ult i64 [[OFFSET]], [[SIZE]]
; IR-NEXT: br i1 [[INSIDE]], label %[[COPY:.*]], label %[[OWN]]
; IR: {{^}}[[COPY]]:
; IR-NEXT: call void @__assertfail(ptr [[MESSAGE]],
; IR: unreachable
; IR: {{^}}[[OWN]]:
; IR-NEXT: call void @free(ptr [[POINTER]])

!ferry.module = !{!0}
!ferry.types = !{!10, !11}
!ferry.kernels = !{!30, !31}
!0 = !{!"version", i64 1, !"heap", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!30 = !{!"kernel", ptr @frees_argument, !"arguments", !{!{!"type", i64 1}}}
!31 = !{!"kernel", ptr @frees_own}
