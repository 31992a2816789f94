; A virtual call on a host object compares its table with that of each class, and calls the overrider directly.
; RUN: %{opt} -passes='ferry-globals,print<ferry-manifest>' -S %s -o %t.ll 2>&1 | FileCheck %s
; RUN: FileCheck %s --check-prefixes=IR,CLOSED < %t.ll
; RUN: sed 's/"in-session", i64 0/"in-session", i64 1/' %s | %{opt} -passes=ferry-globals -S | FileCheck %s --check-prefixes=IR,OPEN
target triple = "nvptx64-nvidia-cuda"

@circle = internal constant [3 x ptr] [ptr null, ptr null, ptr @circle_area]
@square = internal constant [3 x ptr] [ptr null, ptr null, ptr @square_area]

define internal i32 @circle_area(ptr %this) {
  ret i32 3
}

define internal i32 @square_area(ptr %this) {
  %at = getelementptr i8, ptr %this, i64 8
  %side = load i32, ptr %at
  ret i32 %side
}

; Only a square has the field that its overrider reads.
; CHECK-LABEL: kernel 'measure':
; CHECK: node {{.*}} code, called
; CHECK-NEXT: case: code 0{{$}}
; CHECK-NEXT: case: code 1, view node [[VIEW:[0-9]]]
; CHECK: node [[VIEW]]: size 16, align 8, accessed [8, 12), view, of type 4
; CHECK: code 0 'Circle': key circle, virtual table of type 3, address point 16
; CHECK-NEXT: code 1 'Square': key square, virtual table of type 4, address point 16

; IR-LABEL: define ptx_kernel void @measure(
; IR: [[IS_CIRCLE:%.*]] = icmp eq ptr %table, getelementptr (i8, ptr @circle, i64 16)
; IR-NEXT: br i1 [[IS_CIRCLE]], label %[[CIRCLE:.*]], label %[[NO_CIRCLE:.*]]
; IR: {{^}}[[CIRCLE]]:
; IR-NEXT: call i32 @circle_area(ptr %shape)
; IR: {{^}}[[NO_CIRCLE]]:
; IR-NEXT: [[IS_SQUARE:%.*]] = icmp eq ptr %table, getelementptr (i8, ptr @square, i64 16)
; IR-NEXT: br i1 [[IS_SQUARE]], label %[[SQUARE:.*]], label %[[NEITHER:.*]]
; IR: {{^}}[[SQUARE]]:
; IR-NEXT: call i32 @square_area(ptr %shape)

; No other class can get here, except in a session, where another cell may have constructed the object.
; IR: {{^}}[[NEITHER]]:
; CLOSED-NEXT: call void @llvm.trap()
; CLOSED-NEXT: unreachable
; OPEN-NEXT: call i32 %method(ptr %shape)
define ptx_kernel void @measure(ptr %shape) {
  %table = load ptr, ptr %shape
  %slot = getelementptr ptr, ptr %table, i64 0
  %method = load ptr, ptr %slot
  %area = call i32 %method(ptr %shape)
  ret void
}

; The runtime learns the device's addresses from this kernel, in the manifest's order.
; IR-LABEL: define weak_odr ptx_kernel void @ferry_code_{{.*}}(
; IR: store ptr getelementptr (i8, ptr @circle, i64 16),
; IR: store ptr getelementptr (i8, ptr @square, i64 16),

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13, !14, !15}
!ferry.kernels = !{!30}
!ferry.code = !{!40, !41}
!0 = !{!"version", i64 1, !"in-session", i64 0}
!10 = !{!"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"vtable", !"size", i64 8, !"align", i64 8}
!12 = !{!"kind", !"record", !"name", !"Shape", !"size", i64 8, !"align", i64 8, !"fields", !{!{!"type", i64 1}}}
!13 = !{!"kind", !"record", !"name", !"Circle", !"size", i64 8, !"align", i64 8, !"fields", !{!{!"type", i64 2}}}
!14 = !{!"kind", !"record", !"name", !"Square", !"size", i64 16, !"align", i64 8, !"fields", !{
  !{!"type", i64 2},
  !{!"name", !"side", !"bit-offset", i64 64, !"type", i64 0}}}
!15 = !{!"kind", !"reference", !"size", i64 8, !"align", i64 8, !"element", i64 2}
!30 = !{!"kernel", ptr @measure, !"arguments", !{!{!"type", i64 5}}}
!40 = !{!"global", ptr @circle, !"key", !"circle", !"name", !"Circle", !"class", i64 3, !"address-point", i64 16}
!41 = !{!"global", ptr @square, !"key", !"square", !"name", !"Square", !"class", i64 4, !"address-point", i64 16}
