; An address that reaches code which the analysis cannot see makes all of its object count as read.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@a = external global [4 x i32]
@b = external global [4 x i32]
@view = external global ptr
declare void @opaque(ptr)
declare i32 @vprintf(ptr, ptr)

; CHECK-LABEL: kernel 'stored_in_device_memory':
; CHECK: @a: variable
; CHECK-NEXT: read [0, 16)
; CHECK: flags: indexed escaped address-significant needs-global-memory
define ptx_kernel void @stored_in_device_memory(ptr %out) {
  store ptr @a, ptr %out
  ret void
}

; A local keeps the address in a cell, from which a load finds it again.
; CHECK-LABEL: kernel 'stored_in_local':
; CHECK-NEXT: %pair: local
; CHECK-NEXT: cell at 0 -> @a + 0
; CHECK-NEXT: cell at 8 -> @b + 0
; CHECK-NEXT: @a: variable
; CHECK-NEXT: @b: variable
; CHECK-NEXT: read [0, 4)
; CHECK-NEXT: in 'stored_in_local':
; CHECK-NEXT: %loaded -> @b + 0{{$}}
define ptx_kernel void @stored_in_local() {
  %pair = alloca [2 x ptr]
  %second = getelementptr ptr, ptr %pair, i64 1
  store ptr @a, ptr %pair
  store ptr @b, ptr %second
  %loaded = load ptr, ptr %second
  %value = load i32, ptr %loaded
  ret void
}

; What an escaped object points to escapes too: through a cell, and then through a container.
; CHECK-LABEL: kernel 'transitive':
; CHECK: @view: variable
; CHECK: flags: {{.*}}escaped
; CHECK: @view[]: contents
; CHECK: flags: {{.*}}escaped
define ptx_kernel void @transitive() {
  %holder = alloca ptr
  store ptr @view, ptr %holder
  call void @opaque(ptr %holder)
  ret void
}

; printf reads the object, but does not keep its address.
; CHECK-LABEL: kernel 'printed':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 16)
; CHECK-NEXT: flags: indexed inspected address-significant
define ptx_kernel void @printed() {
  %count = call i32 @vprintf(ptr @a, ptr null)
  ret void
}

; CHECK-LABEL: kernel 'assembly':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 4)
; CHECK-NEXT: flags: needs-global-memory{{$}}
; CHECK-NEXT: @b: variable
; CHECK-NEXT: written [0, 4)
define ptx_kernel void @assembly() {
  %value = call i32 asm "ld.u32 $0, [$1];", "=r,l"(ptr @a)
  call void asm sideeffect "st.u32 [$0], $1;", "l,r"(ptr @b, i32 %value)
  ret void
}

; Neither a comparison nor a cast is an escape, but each rules out a kernel parameter.
; CHECK-LABEL: kernel 'compared':
; CHECK-NEXT: @{{a|b}}: variable
; CHECK-NEXT: flags: address-significant{{$}}
; CHECK-NEXT: @{{a|b}}: variable
; CHECK-NEXT: flags: address-significant{{$}}
define ptx_kernel void @compared() {
  %same = icmp eq ptr @a, @b
  ret void
}

; CHECK-LABEL: kernel 'cast_to_global':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 4)
; CHECK-NEXT: flags: needs-global-memory{{$}}
define ptx_kernel void @cast_to_global() {
  %global = addrspacecast ptr @a to ptr addrspace(1)
  %value = load i32, ptr addrspace(1) %global
  ret void
}

@words = external addrspace(3) global [0 x ptr]
@bytes = external addrspace(3) global [0 x i8]

; All extern __shared__ arrays are the same memory.
; CHECK-LABEL: kernel 'dynamic_shared_memory':
; CHECK: %loaded -> @a + 0{{$}}
define ptx_kernel void @dynamic_shared_memory() {
  store ptr @a, ptr addrspace(3) @words
  %loaded = load ptr, ptr addrspace(3) @bytes
  ret void
}

; The argument's member may still be the pointer that the caller gave it.
; CHECK-LABEL: kernel 'through_argument':
; CHECK: flags: indexed escaped
define ptx_kernel void @through_argument(ptr byval(ptr) %argument) {
  %own = alloca [1 x ptr]
  %out = load ptr, ptr %argument
  store ptr @a, ptr %out
  store ptr %own, ptr %argument
  ret void
}

@word = external global i64 ; union { long number; int *pointer; }

; CHECK-LABEL: kernel 'number_in_union':
; CHECK: @word.pointer[]: pointee
; CHECK-NEXT: in 'number_in_union':
define ptx_kernel void @number_in_union(ptr %out) {
  %number = load i64, ptr @word
  store i64 %number, ptr %out
  ret void
}

; CHECK-LABEL: kernel 'whole_union':
; CHECK: @word.pointer[]: pointee
; CHECK-NEXT: flags: address-significant
define ptx_kernel void @whole_union() {
  %copy = alloca i64
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @word, i64 8, i1 false)
  call void @opaque(ptr %copy)
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13, !14}
!ferry.globals = !{!20, !21, !22, !23}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35, !36, !37, !38, !39, !40}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 16, !"align", i64 4}
!11 = !{!"kind", !"container", !"size", i64 8, !"align", i64 8, !"element", i64 0,
        !"extent", !"fixed", !"extent-value", i64 2, !"pointers", !{i64 0}}
!12 = !{!"size", i64 8, !"align", i64 8}
!13 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!14 = !{!"kind", !"record", !"union", i64 1, !"size", i64 8, !"align", i64 8,
        !"fields", !{!{!"name", !"number", !"type", i64 2}, !{!"name", !"pointer", !"type", i64 3}}}
!20 = !{!"global", ptr @a, !"type", i64 0}
!21 = !{!"global", ptr @b, !"type", i64 0}
!22 = !{!"global", ptr @view, !"type", i64 1}
!23 = !{!"global", ptr @word, !"type", i64 4}
!30 = !{!"kernel", ptr @stored_in_device_memory}
!31 = !{!"kernel", ptr @stored_in_local}
!32 = !{!"kernel", ptr @transitive}
!33 = !{!"kernel", ptr @printed}
!34 = !{!"kernel", ptr @assembly}
!35 = !{!"kernel", ptr @compared}
!36 = !{!"kernel", ptr @cast_to_global}
!37 = !{!"kernel", ptr @dynamic_shared_memory}
!38 = !{!"kernel", ptr @through_argument}
!39 = !{!"kernel", ptr @number_in_union}
!40 = !{!"kernel", ptr @whole_union}
