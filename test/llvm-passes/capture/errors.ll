; What ferry-globals refuses. opt stops at the first error, so each run lists one kernel in the annotations.
; DEFINE: %{capture} = %{opt} -passes=ferry-globals -disable-output 2>&1
; RUN: sed 's/KERNEL/!30/' %s | not %{capture} | FileCheck %s --check-prefix=WRITE
; RUN: sed 's/KERNEL/!31/' %s | not %{capture} | FileCheck %s --check-prefix=THREAD-LOCAL
; RUN: sed 's/KERNEL/!32/' %s | not %{capture} | FileCheck %s --check-prefix=UNSIZED
; RUN: sed 's/KERNEL/!33/' %s | not %{capture} | FileCheck %s --check-prefix=RESIZE
; RUN: sed 's/KERNEL/!34/' %s | %{opt} -passes='ferry-globals,print<ferry-manifest>' -disable-output 2>&1 \
; RUN:   | FileCheck %s --check-prefix=VIRTUAL
; RUN: sed 's/KERNEL/!35/' %s | %{capture} | FileCheck %s --check-prefix=ESCAPE
; RUN: sed 's/KERNEL/!36/' %s | not %{capture} | FileCheck %s --check-prefix=CLOSURE
; RUN: sed 's/KERNEL/!37/' %s | not %{capture} | FileCheck %s --check-prefix=LAUNCH
; RUN: sed 's/KERNEL//; s/"relocatable", i64 0/"relocatable", i64 1/' %s | not %{capture} | FileCheck %s --check-prefix=VARIADIC
target triple = "nvptx64-nvidia-cuda"

@gain = external global float
@local = external global float
@unsized = external global [0 x float]
@vector = external global { ptr, ptr }
@shape = external global ptr

define internal void @reset(ptr %at) {
  store float 0.0, ptr %at
  ret void
}

; WRITE: error: {{.*}}kernel 'writes' writes the host variable 'gain', but has only a copy of it
; WRITE-NEXT: in 'reset'
; WRITE-NEXT: called from 'writes'
; WRITE-NEXT: to fix this, {{.*}} declare 'gain' {{\[\[}}ferry::writeback]]
define ptx_kernel void @writes() {
  call void @reset(ptr @gain)
  ret void
}

; THREAD-LOCAL: error: {{.*}}kernel 'per_thread' uses the thread_local variable 'local'
define ptx_kernel void @per_thread() {
  %value = load float, ptr @local
  ret void
}

; UNSIZED: error: {{.*}}kernel 'indexes' indexes the host variable 'unsized', whose size is not known
define ptx_kernel void @indexes(i64 %i) {
  %at = getelementptr float, ptr @unsized, i64 %i
  %value = load float, ptr %at
  ret void
}

; RESIZE: error: {{.*}}kernel 'resizes' may resize or replace the container 'vector'
define ptx_kernel void @resizes() {
  store ptr null, ptr getelementptr (i8, ptr @vector, i64 8)
  ret void
}

; The file knows no class for this table. That is no error here, but the launch refuses a table of the host's.
; VIRTUAL: root 'shape'
; VIRTUAL: link: to node [[TABLE:[0-9]]], type 3, offset 0
; VIRTUAL-NEXT: node [[TABLE]]: {{.*}} code, called
; VIRTUAL-NOT: case: code
define ptx_kernel void @virtual() {
  %table = load ptr, ptr @shape
  %method = load ptr, ptr %table
  call void %method()
  ret void
}

; ESCAPE: warning: {{.*}}kernel 'leaks' lets the address of 'gain' escape
define ptx_kernel void @leaks(ptr %out) {
  store ptr @gain, ptr %out
  ret void
}

define internal void @lambda(ptr %this) {
  ret void
}

; CLOSURE: error: {{.*}}kernel 'stored_closure' calls a closure that lies in device memory, {{.*}} copy of 'count'
define ptx_kernel void @stored_closure(ptr %closure) {
  call void @lambda(ptr %closure)
  ret void
}

; LAUNCH: error: {{.*}}kernel 'child' reads host data, so device code cannot launch it
define ptx_kernel void @child() {
  %value = load float, ptr @gain
  ret void
}
declare ptr @cudaGetParameterBufferV2(ptr)
define ptx_kernel void @parent() {
  %buffer = call ptr @cudaGetParameterBufferV2(ptr @child)
  ret void
}

; VARIADIC: error: {{.*}}with -fgpu-rdc, 'variadic' can be called from other files, so it cannot read host data and be variadic
define float @variadic(...) {
  %value = load float, ptr @gain
  ret float %value
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12, !13}
!ferry.globals = !{!20, !21, !22, !23, !24}
!ferry.kernels = !{KERNEL}
!ferry.closures = !{!40}
!0 = !{!"version", i64 1, !"relocatable", i64 0}
!10 = !{!"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"array", !"align", i64 4, !"element", i64 0}
!12 = !{!"kind", !"container", !"size", i64 16, !"align", i64 8, !"element", i64 0,
        !"extent", !"ends", !"pointers", !{i64 0, i64 8}, !"owns", i64 1}
!13 = !{!"kind", !"vtable", !"size", i64 8, !"align", i64 8}
!20 = !{!"global", ptr @gain, !"name", !"gain", !"type", i64 0}
!21 = !{!"global", ptr @local, !"name", !"local", !"type", i64 0, !"lives", !"thread-local"}
!22 = !{!"global", ptr @unsized, !"name", !"unsized", !"type", i64 1}
!23 = !{!"global", ptr @vector, !"name", !"vector", !"type", i64 2, !"writeback", i64 1}
!24 = !{!"global", ptr @shape, !"name", !"shape", !"type", i64 3}
!30 = !{!"kernel", ptr @writes}
!31 = !{!"kernel", ptr @per_thread}
!32 = !{!"kernel", ptr @indexes}
!33 = !{!"kernel", ptr @resizes}
!34 = !{!"kernel", ptr @virtual}
!35 = !{!"kernel", ptr @leaks}
!36 = !{!"kernel", ptr @stored_closure}
!37 = !{!"kernel", ptr @child}
!40 = !{!"body", ptr @lambda, !"capture", !"count", !"by-reference", i64 1}
