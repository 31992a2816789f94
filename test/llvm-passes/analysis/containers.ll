; One object stands for all the elements of a container. It is made when the kernel loads their address.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

%Vector = type { ptr, ptr, ptr }
@points = external global %Vector ; std::vector<Point>, where a Point is two floats
@rows = external global %Vector   ; std::vector<std::vector<Point>>
@tree = external global %Vector   ; struct Tree : std::vector<Tree>

; points[i].y
; CHECK-LABEL: kernel 'element':
; CHECK-NEXT: @points: variable 'vector<Point>', 24 bytes
; CHECK-NEXT: read [0, 8)
; CHECK-NEXT: field at 0 -> @points[]
; CHECK-NEXT: @points[]: contents 'Point', 8 bytes an element
; CHECK-NEXT: read [4, 8)
; CHECK-NEXT: flags: out-of-object forward backward
; CHECK-NEXT: in 'element':
; CHECK-NEXT: %begin -> @points[] + 0{{$}}
; CHECK-NEXT: %at -> @points[] + 4 (any element)
define ptx_kernel void @element(i64 %i) {
  %begin = load ptr, ptr @points
  %at = getelementptr { float, float }, ptr %begin, i64 %i, i32 1
  %y = load float, ptr %at
  ret void
}

; points.back().x
; CHECK-LABEL: kernel 'last':
; CHECK: @points[]: contents
; CHECK-NEXT: read [0, 4)
; CHECK-NEXT: flags: out-of-object backward
; CHECK: %at -> @points[] + 0 (an earlier element)
define ptx_kernel void @last() {
  %end = load ptr, ptr getelementptr (i8, ptr @points, i64 8)
  %at = getelementptr i8, ptr %end, i64 -8
  %x = load float, ptr %at
  ret void
}

; points.size() loads two pointers, and accesses no element.
; CHECK-LABEL: kernel 'size':
; CHECK-NEXT: @points: variable
; CHECK-NEXT: read [0, 16)
; CHECK: @points[]: contents
; CHECK-NEXT: in 'size':
define ptx_kernel void @size(ptr %out) {
  %begin = load i64, ptr @points
  %end = load i64, ptr getelementptr (i8, ptr @points, i64 8)
  %bytes = sub i64 %end, %begin
  store i64 %bytes, ptr %out
  ret void
}

; rows[i][0].x = 0 writes neither vector.
; CHECK-LABEL: kernel 'nested':
; CHECK-NOT: written
; CHECK: @rows[]: contents 'vector<Point>', 24 bytes an element
; CHECK-NOT: written
; CHECK: @rows[][]: contents 'Point', 8 bytes an element
; CHECK-NEXT: written [0, 4)
define ptx_kernel void @nested(i64 %i) {
  %begin = load ptr, ptr @rows
  %row = getelementptr %Vector, ptr %begin, i64 %i
  %first = load ptr, ptr %row
  store float 0.0, ptr %first
  ret void
}

; A recursive type leads back to an object that is already there.
; CHECK-LABEL: kernel 'descend':
; CHECK: @tree[]: contents 'Tree'
; CHECK-NEXT: read [0, 8)
; CHECK: field at 0 -> @tree[]{{$}}
; CHECK-NEXT: in 'descend':
define ptx_kernel void @descend() {
entry:
  br label %loop
loop:
  %node = phi ptr [ @tree, %entry ], [ %child, %loop ]
  %child = load ptr, ptr %node
  br label %loop
}

; A closure in an argument holds a reference to a vector.
; CHECK-LABEL: kernel 'in_argument':
; CHECK-NEXT: %closure: argument
; CHECK: field .points at 0 -> *%closure.points
; CHECK-NEXT: *%closure.points: referent 'vector<Point>', 24 bytes
; CHECK: (*%closure.points)[]: contents 'Point'
; CHECK-NEXT: read [0, 4)
define ptx_kernel void @in_argument(ptr byval(ptr) %closure) {
  %vector = load ptr, ptr %closure
  %begin = load ptr, ptr %vector
  %x = load float, ptr %begin
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13, !14, !15}
!ferry.globals = !{!20, !21, !22}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35}
!0 = !{!"version", i64 1}
!10 = !{!"name", !"Point", !"size", i64 8, !"align", i64 4}
!11 = !{!"kind", !"container", !"name", !"vector<Point>", !"size", i64 24, !"align", i64 8,
        !"element", i64 0, !"extent", !"ends", !"pointers", !{i64 0, i64 8, i64 16}}
!12 = !{!"kind", !"container", !"size", i64 24, !"align", i64 8,
        !"element", i64 1, !"extent", !"ends", !"pointers", !{i64 0, i64 8, i64 16}}
!13 = !{!"kind", !"container", !"name", !"Tree", !"size", i64 24, !"align", i64 8,
        !"element", i64 3, !"extent", !"ends", !"pointers", !{i64 0, i64 8, i64 16}}
!14 = !{!"kind", !"reference", !"size", i64 8, !"align", i64 8, !"element", i64 1}
!15 = !{!"kind", !"record", !"size", i64 8, !"align", i64 8, !"fields", !{!{!"name", !"points", !"type", i64 4}}}
!20 = !{!"global", ptr @points, !"type", i64 1}
!21 = !{!"global", ptr @rows, !"type", i64 2}
!22 = !{!"global", ptr @tree, !"type", i64 3}
!30 = !{!"kernel", ptr @element}
!31 = !{!"kernel", ptr @last}
!32 = !{!"kernel", ptr @size}
!33 = !{!"kernel", ptr @nested}
!34 = !{!"kernel", ptr @descend}
!35 = !{!"kernel", ptr @in_argument, !"arguments", !{!{!"name", !"closure", !"type", i64 5}}}
