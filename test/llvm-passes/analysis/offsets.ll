; Which bytes of a host variable a kernel reads and writes.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

%Model = type { i64, [16 x float], i64 }
%Item = type { float, ptr }
@model = external global %Model
@items = external global [4 x %Item]
@large = external global [256 x i32]

; CHECK-LABEL: kernel 'member':
; CHECK-NEXT: @model: variable 'Model', 80 bytes
; CHECK-NEXT: read [72, 80)
; CHECK-NEXT: in 'member':
; CHECK-NEXT: %at -> @model + 72{{$}}
define ptx_kernel void @member() {
  %at = getelementptr %Model, ptr @model, i64 0, i32 2
  %value = load i64, ptr %at
  ret void
}

; An index that is not a constant covers its array, and not the members beside it.
; CHECK-LABEL: kernel 'indexed':
; CHECK-NEXT: @model: variable
; CHECK-NEXT: read [8, 72)
; CHECK-NEXT: flags: indexed{{$}}
; CHECK: %at -> @model + [8, {{[0-9]+}}] step 4
define ptx_kernel void @indexed(i64 %i) {
  %at = getelementptr %Model, ptr @model, i64 0, i32 1, i64 %i
  %value = load float, ptr %at
  ret void
}

; CHECK-LABEL: kernel 'read_and_write':
; CHECK-NEXT: @model: variable
; CHECK-NEXT: read [0, 8)
; CHECK-NEXT: written [8, 20)
define ptx_kernel void @read_and_write() {
  %value = load i64, ptr @model
  call void @llvm.memset.p0.i64(ptr getelementptr (i8, ptr @model, i64 8), i8 0, i64 12, i1 false)
  ret void
}

; CHECK-LABEL: kernel 'atomic':
; CHECK-NEXT: @model: variable
; CHECK-NEXT: read [0, 8)
; CHECK-NEXT: written [0, 8)
define ptx_kernel void @atomic() {
  %old = atomicrmw add ptr @model, i64 1 monotonic
  ret void
}

; The stride shows that copying items[i].weight moves no pointer, so none is followed.
; CHECK-LABEL: kernel 'beside_pointers':
; CHECK-NEXT: @items: variable
; CHECK-NEXT: read [0, 64)
; CHECK-NOT: field
; CHECK: %at -> @items + [0, {{[0-9]+}}] step 16
define ptx_kernel void @beside_pointers(i64 %i, ptr %out) {
  %at = getelementptr [4 x %Item], ptr @items, i64 0, i64 %i, i32 0
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %at, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: kernel 'through_pointers':
; CHECK: field [].next at 8 -> @items[].next[]
; CHECK-NEXT: @items[].next[]: pointee 'float', 4 bytes an element
; CHECK-NEXT: read [0, 4)
define ptx_kernel void @through_pointers(i64 %i) {
  %at = getelementptr [4 x %Item], ptr @items, i64 0, i64 %i, i32 1
  %next = load ptr, ptr %at
  %value = load float, ptr %next
  ret void
}

; In a variable of over 512 bytes, each load at a constant offset gets an object of its own.
; CHECK-LABEL: kernel 'far_apart':
; CHECK-NEXT: @large{{[0-9]+}}: variable
; CHECK-NEXT: read [0, 4)
; CHECK-NEXT: @large{{[0-9]+}}: variable
; CHECK-NEXT: read [1020, 1024)
define ptx_kernel void @far_apart() {
  %first = load i32, ptr @large
  %last = load i32, ptr getelementptr (i8, ptr @large, i64 1020)
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13, !14, !15, !16, !17}
!ferry.globals = !{!20, !21, !22}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35, !36}
!0 = !{!"version", i64 1}
!10 = !{!"name", !"float", !"size", i64 4, !"align", i64 4}
!11 = !{!"name", !"long", !"size", i64 8, !"align", i64 8}
!12 = !{!"kind", !"array", !"size", i64 64, !"align", i64 4, !"element", i64 0, !"count", i64 16}
!13 = !{!"kind", !"record", !"name", !"Model", !"size", i64 80, !"align", i64 8, !"fields", !{
  !{!"name", !"first", !"type", i64 1},
  !{!"name", !"weights", !"bit-offset", i64 64, !"type", i64 2},
  !{!"name", !"last", !"bit-offset", i64 576, !"type", i64 1}}}
!14 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!15 = !{!"kind", !"record", !"name", !"Item", !"size", i64 16, !"align", i64 8, !"fields", !{
  !{!"name", !"weight", !"type", i64 0},
  !{!"name", !"next", !"bit-offset", i64 64, !"type", i64 4}}}
!16 = !{!"kind", !"array", !"size", i64 64, !"align", i64 8, !"element", i64 5, !"count", i64 4}
!17 = !{!"size", i64 1024, !"align", i64 4}
!20 = !{!"global", ptr @model, !"type", i64 3}
!21 = !{!"global", ptr @items, !"type", i64 6}
!22 = !{!"global", ptr @large, !"type", i64 7}
!30 = !{!"kernel", ptr @member}
!31 = !{!"kernel", ptr @indexed}
!32 = !{!"kernel", ptr @read_and_write}
!33 = !{!"kernel", ptr @atomic}
!34 = !{!"kernel", ptr @beside_pointers}
!35 = !{!"kernel", ptr @through_pointers}
!36 = !{!"kernel", ptr @far_apart}
