; A declared type bounds nothing. Only an array that the IR indexes does.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

%Job = type { i64, [4 x i32], ptr }
%Derived = type { i32, [4 x i32] }
%Packet = type { i32, [1 x i32] }
@job = external global %Job

; The loop neither reads the members beside the array, nor follows the pointer.
; CHECK-LABEL: kernel 'loop':
; CHECK-NEXT: @job: variable
; CHECK-NEXT: read [8, 24)
; CHECK-NOT: field
define ptx_kernel void @loop() {
entry:
  %array = getelementptr %Job, ptr @job, i64 0, i32 1
  %first = getelementptr [4 x i32], ptr %array, i64 0, i64 0
  br label %loop
loop:
  %at = phi ptr [ %first, %entry ], [ %next, %loop ]
  %value = load i32, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  br label %loop
}

; A constant names no array, but the loop's test bounds this pointer.
; CHECK-LABEL: kernel 'range_for':
; CHECK-NEXT: @job: variable
; CHECK-NEXT: read [8, 24)
; CHECK-NOT: field
define ptx_kernel void @range_for() {
entry:
  br label %loop
loop:
  %at = phi ptr [ getelementptr (i8, ptr @job, i64 8), %entry ], [ %next, %body ]
  %more = icmp ne ptr %at, getelementptr (i8, ptr @job, i64 24)
  br i1 %more, label %body, label %done
body:
  %value = load i32, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  br label %loop
done:
  ret void
}

; An index may name the end of its array.
; CHECK-LABEL: kernel 'from_the_end':
; CHECK: %end -> @job + [8, 24] step 4
; CHECK-NEXT: %at -> @job + [8, 24] step 4
define ptx_kernel void @from_the_end(i64 %i) {
  %end = getelementptr %Job, ptr @job, i64 0, i32 1, i64 %i
  %at = getelementptr i32, ptr %end, i64 -1
  %value = load i32, ptr %at
  ret void
}

; The reference is to a base class of 4 bytes.
; CHECK-LABEL: kernel 'downcast':
; CHECK: *%base: referent 'int', 4 bytes
; CHECK-NEXT: read [4, 20)
; CHECK-NEXT: flags: indexed{{$}}
define ptx_kernel void @downcast(ptr %base, i64 %i) {
  %array = getelementptr %Derived, ptr %base, i64 0, i32 1
  %at = getelementptr [4 x i32], ptr %array, i64 0, i64 %i
  %value = load i32, ptr %at
  ret void
}

; CHECK-LABEL: kernel 'container_of':
; CHECK: *%member: referent
; CHECK-NEXT: read [-16, -8)
; CHECK-NEXT: field .(byte -16) at
define ptx_kernel void @container_of(ptr %member) {
  %owner = getelementptr i8, ptr %member, i64 -16
  %data = load ptr, ptr %owner
  %value = load i8, ptr %data
  ret void
}

; A last array of one element is meant to be overrun, so the launch must find the size.
; CHECK-LABEL: kernel 'payload':
; CHECK: *%header: referent
; CHECK: flags: indexed out-of-object{{$}}
define ptx_kernel void @payload(ptr %header, i64 %i) {
  %array = getelementptr %Packet, ptr %header, i64 0, i32 1
  %at = getelementptr [1 x i32], ptr %array, i64 0, i64 %i
  %value = load i32, ptr %at
  ret void
}

; CHECK-LABEL: kernel 'bytes':
; CHECK: *%object: referent
; CHECK-NEXT: read [0, 4)
; CHECK-NEXT: flags: indexed may-overrun{{$}}
define ptx_kernel void @bytes(ptr %object, i64 %i) {
  %at = getelementptr i8, ptr %object, i64 %i
  %value = load i8, ptr %at
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13, !14}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !36, !31, !32, !33, !34, !35}
!0 = !{!"version", i64 1}
!10 = !{!"name", !"int", !"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"array", !"size", i64 16, !"align", i64 4, !"element", i64 0, !"count", i64 4}
!12 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!13 = !{!"kind", !"record", !"size", i64 32, !"align", i64 8, !"fields", !{
  !{!"name", !"sizes", !"bit-offset", i64 64, !"type", i64 1},
  !{!"name", !"name", !"bit-offset", i64 192, !"type", i64 2}}}
!14 = !{!"kind", !"reference", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!20 = !{!"global", ptr @job, !"type", i64 3}
!30 = !{!"kernel", ptr @loop}
!31 = !{!"kernel", ptr @from_the_end}
!32 = !{!"kernel", ptr @downcast, !"arguments", !{!40}}
!33 = !{!"kernel", ptr @container_of, !"arguments", !{!40}}
!34 = !{!"kernel", ptr @payload, !"arguments", !{!40}}
!35 = !{!"kernel", ptr @bytes, !"arguments", !{!40}}
!36 = !{!"kernel", ptr @range_for}
!40 = !{!"type", i64 4}
