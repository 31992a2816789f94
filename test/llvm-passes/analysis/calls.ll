; A function is analyzed once for each set of pointers that calls pass it.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@a = external global [4 x i32]
@b = external global [4 x i32]

define ptr @second(ptr %array) {
  %at = getelementptr i32, ptr %array, i64 1
  ret ptr %at
}

; The store through one result of @second is not charged to the other.
; CHECK-LABEL: kernel 'two_contexts':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [4, 8)
; CHECK-NEXT: @b: variable
; CHECK-NEXT: written [4, 8)
; CHECK: in 'second', called from 'two_contexts':
; CHECK-NEXT: %array -> @a + 0{{$}}
; CHECK: in 'second', called from 'two_contexts':
; CHECK-NEXT: %array -> @b + 0{{$}}
define ptx_kernel void @two_contexts() {
  %from = call ptr @second(ptr @a)
  %to = call ptr @second(ptr @b)
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

define ptr @address_of_a() {
  %at = getelementptr i32, ptr @a, i64 2
  ret ptr %at
}

; Calls with equal inputs share one context.
; CHECK-LABEL: kernel 'shared_context':
; CHECK: %one -> @a + 8
; CHECK-NEXT: %two -> @a + 8
; CHECK-NEXT: in 'address_of_a', called from 'shared_context':
define ptx_kernel void @shared_context() {
  %one = call ptr @address_of_a()
  %two = call ptr @address_of_a()
  ret void
}

define void @walk(ptr %at) {
  %value = load i32, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  call void @walk(ptr %next)
  ret void
}

; A recursive call goes back to the context that is on the chain, as a loop would.
; CHECK-LABEL: kernel 'recursion':
; CHECK: read [0, 16)
; CHECK: in 'walk', called from 'recursion':
; CHECK-NEXT: %at -> @a + [0, inf] step 4
; CHECK-NOT: in 'walk'
define ptx_kernel void @recursion() {
  call void @walk(ptr @a)
  ret void
}

define { ptr, ptr } @both() {
  %half = insertvalue { ptr, ptr } poison, ptr @a, 0
  %whole = insertvalue { ptr, ptr } %half, ptr @b, 1
  ret { ptr, ptr } %whole
}

; CHECK-LABEL: kernel 'returned_struct':
; CHECK: %member -> @b + 0{{$}}
define ptx_kernel void @returned_struct() {
  %pair = call { ptr, ptr } @both()
  %member = extractvalue { ptr, ptr } %pair, 1
  ret void
}

define void @overwrite(ptr byval([4 x i32]) %copy) {
  store i32 0, ptr %copy
  ret void
}

; The callee writes its own copy of a byval argument.
; CHECK-LABEL: kernel 'by_value':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 16)
; CHECK-NOT: written
define ptx_kernel void @by_value() {
  call void @overwrite(ptr byval([4 x i32]) @a)
  ret void
}

@callbacks = addrspace(1) global [2 x ptr] [ptr @read_a, ptr @read_b]
define i32 @read_a() {
  %value = load i32, ptr @a
  ret i32 %value
}
define i64 @read_b() {
  %value = load i64, ptr @b
  ret i64 %value
}

; An unknown callee may be any function of its type whose address is taken.
; CHECK-LABEL: kernel 'unknown_callee':
; CHECK-NEXT: @b: variable
; CHECK-NEXT: read [0, 8)
; CHECK-NOT: @a
define ptx_kernel void @unknown_callee(ptr %callee) {
  %value = call i64 %callee()
  ret void
}

define void @lambda(ptr %this) {
  ret void
}

; CHECK-LABEL: kernel 'stored_closure':
; CHECK-NEXT: closure in device memory: 'lambda'
define ptx_kernel void @stored_closure(ptr %closure) {
  call void @lambda(ptr %closure)
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20, !21}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35, !36}
!ferry.closures = !{!40}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 16, !"align", i64 4}
!20 = !{!"global", ptr @a, !"type", i64 0}
!21 = !{!"global", ptr @b, !"type", i64 0}
!30 = !{!"kernel", ptr @two_contexts}
!31 = !{!"kernel", ptr @shared_context}
!32 = !{!"kernel", ptr @recursion}
!33 = !{!"kernel", ptr @returned_struct}
!34 = !{!"kernel", ptr @by_value}
!35 = !{!"kernel", ptr @unknown_callee}
!36 = !{!"kernel", ptr @stored_closure}
!40 = !{!"body", ptr @lambda}
