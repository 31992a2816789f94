; Offsets are joined where control flow meets, and widened if a loop keeps moving them.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@table = external global [64 x i32]

; CHECK-LABEL: kernel 'two_places':
; CHECK-NEXT: @table: variable
; CHECK-NEXT: read [8, 28)
; CHECK-NEXT: flags: indexed{{$}}
; CHECK: %at -> @table + [8, 24] step 16
define ptx_kernel void @two_places(i1 %which) {
  %at = select i1 %which, ptr getelementptr (i8, ptr @table, i64 8), ptr getelementptr (i8, ptr @table, i64 24)
  %value = load i32, ptr %at
  ret void
}

; Only the bound that moves is widened. The access still ends with the variable.
; CHECK-LABEL: kernel 'forward':
; CHECK-NEXT: @table: variable
; CHECK-NEXT: read [16, 256)
; CHECK-NEXT: flags: indexed widened{{$}}
; CHECK: %at -> @table + [16, inf] step 4
define ptx_kernel void @forward() {
entry:
  br label %loop
loop:
  %at = phi ptr [ getelementptr (i8, ptr @table, i64 16), %entry ], [ %next, %loop ]
  %value = load i32, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  br label %loop
}

; As at -O0, the pointer is in an alloca. The analysis promotes that first.
; CHECK-LABEL: kernel 'backward':
; CHECK-NEXT: @table: variable
; CHECK-NEXT: read [0, 136)
; CHECK-NEXT: flags: indexed widened{{$}}
; CHECK: %next -> @table + [-inf, 124] step 8 through 124
define ptx_kernel void @backward() {
  %variable = alloca ptr
  store ptr getelementptr (i8, ptr @table, i64 132), ptr %variable
  br label %loop
loop:
  %at = load ptr, ptr %variable
  %value = load i32, ptr %at
  %next = getelementptr i32, ptr %at, i64 -2
  store ptr %next, ptr %variable
  br label %loop
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31, !32}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 256, !"align", i64 4}
!20 = !{!"global", ptr @table, !"type", i64 0}
!30 = !{!"kernel", ptr @two_places}
!31 = !{!"kernel", ptr @forward}
!32 = !{!"kernel", ptr @backward}
