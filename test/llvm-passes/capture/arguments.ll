; What an argument refers to may ride in the frame, and a raw pointer in one is passed as it is.
; RUN: %{opt} -passes='ferry-globals,print<ferry-manifest>' -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
target triple = "nvptx64-nvidia-cuda"

@table = external global [4 x i32]

; The referent may be in device memory, so the kernel itself keeps its code too.
; CHECK-LABEL: kernel 'reads':
; CHECK: link: to node 1, {{.*}} frame offset 0
; IR-LABEL: @"reads{{[.0-9]*}}$ferry"(
; IR-DAG: [[RIDES:%.*]] = icmp eq ptr %value, inttoptr (i64 1 to ptr)
; IR-DAG: [[FRAME:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; IR: [[CHOSEN:%.*]] = select i1 [[RIDES]], ptr [[FRAME]], ptr %value
; IR-NEXT: load i32, ptr [[CHOSEN]]
define ptx_kernel void @reads(ptr align 4 %value) {
  %loaded = load i32, ptr %value
  ret void
}

; CHECK-LABEL: kernel 'reads_atomically':
; CHECK-NOT: frame
define ptx_kernel void @reads_atomically(ptr %value) {
  %loaded = load atomic i32, ptr %value acquire, align 4
  ret void
}

; CHECK-LABEL: kernel 'writes':
; CHECK-NOT: frame
; CHECK: written [0, 4), write unit 4
define ptx_kernel void @writes(ptr %value) {
  store i32 0, ptr %value
  ret void
}

; The launch checks the pointer, but copies nothing for it.
; CHECK-LABEL: kernel 'follows':
; CHECK: link: to node [[NODE:[0-9]]], {{.*}} by-value
; CHECK-NEXT: node [[NODE]]: size 0, align 1, forward{{$}}
define ptx_kernel void @follows(ptr %pointer) {
  %value = load i32, ptr @table
  store i32 %value, ptr %pointer
  ret void
}

; It may equal an address in the copy only if it follows the copy.
; CHECK-LABEL: kernel 'compares':
; CHECK: root 'table': {{.*}} route buffer
; CHECK: link: to node [[NODE:[0-9]]], {{.*}} by-value
; CHECK-NEXT: node [[NODE]]: size 4, {{.*}} address-significant
define ptx_kernel void @compares(ptr %pointer) {
  %same = icmp eq ptr %pointer, @table
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31, !32, !33, !34}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!11 = !{!"size", i64 16, !"align", i64 4}
!12 = !{!"kind", !"reference", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!13 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!20 = !{!"global", ptr @table, !"key", !"table", !"name", !"table", !"type", i64 1}
!30 = !{!"kernel", ptr @reads, !"arguments", !{!{!"type", i64 2}}}
!31 = !{!"kernel", ptr @reads_atomically, !"arguments", !{!{!"type", i64 2}}}
!32 = !{!"kernel", ptr @writes, !"arguments", !{!{!"type", i64 2}}}
!33 = !{!"kernel", ptr @follows, !"arguments", !{!{!"type", i64 3}}}
!34 = !{!"kernel", ptr @compares, !"arguments", !{!{!"type", i64 3}}}
