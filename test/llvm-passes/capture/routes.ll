; Whether a host variable goes in a kernel parameter, in a buffer, or in a copy that launches share.
; RUN: %{opt} -passes='ferry-globals,print<ferry-manifest>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@small = external global [4 x i32]
@large = external global [2048 x i32]
@constant = external global [2048 x i32]
@manual = external global [4 x i32]
@result = external global [4 x i32]
@weak = extern_weak global i32
@vector = external global { ptr, ptr }

define void @read(ptr %from, i64 %offset) {
  %at = getelementptr i8, ptr %from, i64 %offset
  %value = load i32, ptr %at
  ret void
}

; CHECK-LABEL: kernel 'each_route':
; CHECK: root 'small': {{.*}} route param
; CHECK-NEXT: root 'large': {{.*}} route buffer
; CHECK-NEXT: root 'constant': {{.*}} route cached
; CHECK-NEXT: root 'manual': {{.*}} route cached
define ptx_kernel void @each_route(i64 %i) {
  call void @read(ptr @small, i64 %i)
  call void @read(ptr @large, i64 %i)
  call void @read(ptr @constant, i64 %i)
  call void @read(ptr @manual, i64 %i)
  ret void
}

; What counts is the number of bytes that are read, and not the variable's size.
; CHECK-LABEL: kernel 'at_the_limit':
; CHECK: root 'large': {{.*}} route param
define ptx_kernel void @at_the_limit(ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @large, i64 4096, i1 false)
  ret void
}

; The smaller object gets the room, though the kernel reads it last.
; CHECK-LABEL: kernel 'over_the_limit':
; CHECK: root 'large': {{.*}} route buffer
; CHECK-NEXT: root 'small': {{.*}} route param
define ptx_kernel void @over_the_limit(ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @large, i64 4096, i1 false)
  %value = load i8, ptr @small
  ret void
}

; CHECK-LABEL: kernel 'little_of_a_constant':
; CHECK: root 'constant': {{.*}} route param
define ptx_kernel void @little_of_a_constant(ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @constant, i64 256, i1 false)
  ret void
}

; CHECK-LABEL: kernel 'volatile_load':
; CHECK: root 'small': {{.*}} route buffer
define ptx_kernel void @volatile_load() {
  %value = load volatile i32, ptr @small
  ret void
}

; An object whose address matters is copied whole.
; CHECK-LABEL: kernel 'compared':
; CHECK-COUNT-2: root '{{small|result}}': {{.*}} route buffer
; CHECK-COUNT-2: accessed [0, 16){{.*}} address-significant
define ptx_kernel void @compared() {
  %same = icmp eq ptr @small, @result
  ret void
}

; What is written back may alias anything else, so nothing is in a parameter.
; CHECK-LABEL: kernel 'writes_back':
; CHECK: root 'small': {{.*}} route buffer
; CHECK-NEXT: root 'result': {{.*}} route buffer
; CHECK: node 1: {{.*}} written [0, 4)
define ptx_kernel void @writes_back() {
  %value = load i32, ptr @small
  %old = atomicrmw add ptr @result, i32 %value monotonic
  ret void
}

; The vector itself is in a parameter. The link tells the runtime to copy its elements.
; CHECK-LABEL: kernel 'container':
; CHECK: root 'vector': {{.*}} node 0, route param
; CHECK-NEXT: node 0: size 16, align 16, accessed [0, 8)
; CHECK-NEXT: link: to node 1, type 3, offset 0, loaded [0, 8)
; CHECK-NEXT: node 1: size 4, align 4, accessed [0, 4)
define ptx_kernel void @container() {
  %begin = load ptr, ptr @vector
  %value = load i32, ptr %begin
  ret void
}

; A weak variable may be absent, and then its address must be null.
; CHECK-LABEL: kernel 'weak_variable':
; CHECK: root 'weak': {{.*}} route buffer
define ptx_kernel void @weak_variable() {
  %value = load i32, ptr @weak
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13}
!ferry.globals = !{!20, !21, !22, !23, !24, !25, !26}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35, !36, !37, !38}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 16, !"align", i64 4}
!11 = !{!"size", i64 8192, !"align", i64 4}
!12 = !{!"size", i64 4, !"align", i64 4}
!13 = !{!"kind", !"container", !"size", i64 16, !"align", i64 8, !"element", i64 2,
        !"extent", !"ends", !"pointers", !{i64 0, i64 8}}
!20 = !{!"global", ptr @small, !"key", !"small", !"name", !"small", !"type", i64 0}
!21 = !{!"global", ptr @large, !"key", !"large", !"name", !"large", !"type", i64 1}
!22 = !{!"global", ptr @constant, !"key", !"constant", !"name", !"constant", !"type", i64 1, !"constant", i64 1}
!23 = !{!"global", ptr @manual, !"key", !"manual", !"name", !"manual", !"type", i64 0, !"manual", i64 1}
!24 = !{!"global", ptr @result, !"key", !"result", !"name", !"result", !"type", i64 0, !"writeback", i64 1}
!25 = !{!"global", ptr @vector, !"key", !"vector", !"name", !"vector", !"type", i64 3}
!26 = !{!"global", ptr @weak, !"key", !"weak", !"name", !"weak", !"type", i64 2}
!30 = !{!"kernel", ptr @each_route}
!31 = !{!"kernel", ptr @at_the_limit}
!32 = !{!"kernel", ptr @over_the_limit}
!33 = !{!"kernel", ptr @little_of_a_constant}
!34 = !{!"kernel", ptr @volatile_load}
!35 = !{!"kernel", ptr @compared}
!36 = !{!"kernel", ptr @writes_back}
!37 = !{!"kernel", ptr @container}
!38 = !{!"kernel", ptr @weak_variable}
