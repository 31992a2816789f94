; An integer can hold an address.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@a = external global [4 x i32]
@pointer = external global ptr

; CHECK-LABEL: kernel 'round_trip':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 4)
; CHECK: %number -> @a + 0{{$}}
; CHECK-NEXT: %at -> @a + 0 | unknown
define ptx_kernel void @round_trip() {
  %number = ptrtoint ptr @a to i64
  %at = inttoptr i64 %number to ptr
  %value = load i32, ptr %at
  ret void
}

; A sum stays in the object, at any offset. So a write through it is seen.
; CHECK-LABEL: kernel 'added':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: written [0, 16)
; CHECK-NEXT: flags: indexed{{$}}
; CHECK: %sum -> @a + [-inf, inf] step 1
define ptx_kernel void @added(i64 %bytes) {
  %number = ptrtoint ptr @a to i64
  %sum = add i64 %number, %bytes
  %at = inttoptr i64 %sum to ptr
  store i32 0, ptr %at
  ret void
}

; A distance within one object is a plain number, which can be divided and stored.
; CHECK-LABEL: kernel 'distance':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: in 'distance':
; CHECK-NOT: %bytes
define ptx_kernel void @distance(ptr %out) {
  %begin = ptrtoint ptr @a to i64
  %end = ptrtoint ptr getelementptr (i8, ptr @a, i64 16) to i64
  %bytes = sub i64 %end, %begin
  %count = sdiv i64 %bytes, 4
  store i64 %count, ptr %out
  ret void
}

; CHECK-LABEL: kernel 'hashed':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: flags: address-significant needs-global-memory{{$}}
; CHECK: %hash -> @a + [-inf, inf] step 1{{$}}
define ptx_kernel void @hashed() {
  %number = ptrtoint ptr @a to i64
  %hash = mul i64 %number, 31
  ret void
}

; CHECK-LABEL: kernel 'pointer_loaded_as_integer':
; CHECK: @pointer[]: pointee
; CHECK-NEXT: read [0, 4)
; CHECK: %number -> @pointer[] + 0{{$}}
define ptx_kernel void @pointer_loaded_as_integer() {
  %number = load i64, ptr @pointer
  %at = inttoptr i64 %number to ptr
  %value = load i32, ptr %at
  ret void
}

; The host's type has no pointer here, but the kernel loads one.
; CHECK-LABEL: kernel 'integer_loaded_as_pointer':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [8, 16)
; CHECK-NEXT: field .(byte 8) at 8 -> @a.(byte 8)[]
define ptx_kernel void @integer_loaded_as_pointer() {
  %at = load ptr, ptr getelementptr (i8, ptr @a, i64 8)
  %value = load i8, ptr %at
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12}
!ferry.globals = !{!20, !21}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 16, !"align", i64 4}
!11 = !{!"name", !"int", !"size", i64 4, !"align", i64 4}
!12 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 1}
!20 = !{!"global", ptr @a, !"type", i64 0}
!21 = !{!"global", ptr @pointer, !"type", i64 2}
!30 = !{!"kernel", ptr @round_trip}
!31 = !{!"kernel", ptr @added}
!32 = !{!"kernel", ptr @distance}
!33 = !{!"kernel", ptr @hashed}
!34 = !{!"kernel", ptr @pointer_loaded_as_integer}
!35 = !{!"kernel", ptr @integer_loaded_as_pointer}
