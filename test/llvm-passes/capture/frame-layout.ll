; The manifest and the carrier agree on where each object is in the frame.
; RUN: %{opt} -passes='ferry-globals,print<ferry-manifest>' -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
target triple = "nvptx64-nvidia-cuda"

@byte = external global i8
@wide = external global i64
@table = external global [128 x i32]
@manual = external global i64

; Pointers come first. The data follows at a multiple of 16, smallest first, each object aligned.
; CHECK-LABEL: kernel 'mixed': symbol mixed, carrier mixed$ferry
; CHECK-NEXT: frame: 32 bytes, 1 pointer, data at 16
; CHECK-NEXT: root 'wide': {{.*}} route param, frame offset 24
; CHECK-NEXT: root 'byte': {{.*}} route param, frame offset 16
; CHECK-NEXT: root 'manual': {{.*}} route cached, frame offset 0
; IR-LABEL: @"mixed$ferry"(i32 %own,
; IR-SAME: ptr {{[a-z ]*}}[[MANUAL:%[0-9]+]], ptr {{.*}}byval([16 x i8]) align 16 {{.*}}"nvvm.grid_constant" %ferry.frame)
; IR-NEXT: [[WIDE:%.*]] = getelementptr i8, ptr %ferry.frame, i64 8
; IR-NEXT: [[BYTE:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; IR-NEXT: load i64, ptr [[WIDE]]
; IR-NEXT: load i8, ptr [[BYTE]]
; IR-NEXT: load i64, ptr [[MANUAL]]
define ptx_kernel void @mixed(i32 %own) {
  %wide = load i64, ptr @wide
  %byte = load i8, ptr @byte
  %manual = load i64, ptr @manual
  ret void
}

; Only table[9] is in the frame. It keeps its offset modulo 16, and the table's address lies before the frame.
; CHECK-LABEL: kernel 'part':
; CHECK-NEXT: frame: 16 bytes, 0 pointers, data at 0
; CHECK-NEXT: root 'table': {{.*}} frame offset 4
; CHECK-NEXT: node 0: size 512, align 16, accessed [36, 40)
; IR-LABEL: @"part$ferry"(
; IR-NEXT: [[TABLE:%.*]] = getelementptr i8, ptr %ferry.frame, i64 -32
; IR-NEXT: getelementptr i32, ptr [[TABLE]], i64 9
define ptx_kernel void @part() {
  %at = getelementptr i32, ptr @table, i64 9
  %value = load i32, ptr %at
  ret void
}

; An indexed array of 512 bytes or more goes first, and is aligned as memory from cudaMalloc is.
; CHECK-LABEL: kernel 'indexed':
; CHECK-NEXT: frame: 528 bytes
; CHECK-NEXT: root 'byte': {{.*}} frame offset 512
; CHECK-NEXT: root 'table': {{.*}} frame offset 0
; IR-LABEL: @"indexed$ferry"(
; IR-SAME: byval([528 x i8]) align 512
; IR-NEXT: getelementptr i8, ptr %ferry.frame, i64 512{{$}}
; IR-NEXT: getelementptr i8, ptr %ferry.frame, i64 0, !ferry.table
define ptx_kernel void @indexed() {
  %i = load i8, ptr @byte
  %at = getelementptr [128 x i32], ptr @table, i64 0, i8 %i
  %value = load i32, ptr %at
  ret void
}

; A local that a closure captures by reference is in the frame too. The carrier points a copy of the closure at it.
; CHECK-LABEL: kernel 'closure':
; CHECK-NEXT: frame: 16 bytes, 0 pointers
; CHECK-NEXT: argument 0 'f': type 4, node 0
; CHECK: link '.local': to node 1, {{.*}} frame offset 0, host-local
; IR-LABEL: @"closure$ferry"(
; IR-NEXT: [[COPY:%.*]] = alloca ptr
; IR-NEXT: call void @llvm.memcpy{{.*}}(ptr align 8 [[COPY]], ptr %f, i64 8
; IR-DAG: [[LOCAL:%.*]] = getelementptr i8, ptr %ferry.frame, i64 0
; IR-DAG: [[CAPTURE:%.*]] = getelementptr i8, ptr [[COPY]], i64 0
; IR-NEXT: store ptr [[LOCAL]], ptr [[CAPTURE]]
; IR-NEXT: %local = load ptr, ptr [[COPY]]
define ptx_kernel void @closure(ptr byval(ptr) %f) {
  %local = load ptr, ptr %f
  %value = load i64, ptr %local
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13, !14}
!ferry.globals = !{!20, !21, !22, !23}
!ferry.kernels = !{!30, !31, !32, !33}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 1, !"align", i64 1}
!11 = !{!"size", i64 8, !"align", i64 8}
!12 = !{!"size", i64 512, !"align", i64 4}
!13 = !{!"kind", !"reference", !"size", i64 8, !"align", i64 8, !"element", i64 1}
!14 = !{!"kind", !"record", !"size", i64 8, !"align", i64 8,
        !"fields", !{!{!"name", !"local", !"type", i64 3, !"host-local", i64 1}}}
!20 = !{!"global", ptr @byte, !"key", !"byte", !"name", !"byte", !"type", i64 0}
!21 = !{!"global", ptr @wide, !"key", !"wide", !"name", !"wide", !"type", i64 1}
!22 = !{!"global", ptr @table, !"key", !"table", !"name", !"table", !"type", i64 2}
!23 = !{!"global", ptr @manual, !"key", !"manual", !"name", !"manual", !"type", i64 1, !"manual", i64 1}
!30 = !{!"kernel", ptr @mixed}
!31 = !{!"kernel", ptr @part}
!32 = !{!"kernel", ptr @indexed}
!33 = !{!"kernel", ptr @closure, !"arguments", !{!{!"name", !"f", !"type", i64 4}}}
