; RUN: %{opt} -passes=ferry -S %s | FileCheck %s
; RUN: sed 's/"version", i64 1/"version", i64 9/' %s | not %{opt} -passes=ferry -disable-output 2>&1 | FileCheck %s --check-prefix=VERSION
; VERSION: the annotations have format version 9
target triple = "nvptx64-nvidia-cuda"

; CHECK-NOT: @table
; CHECK: @ferry_manifest
@table = external addrspace(1) global [64 x float]

; CHECK: define internal float @entry(i32 %i, ptr [[TABLE:%[0-9]+]])
; CHECK: getelementptr [64 x float], ptr [[TABLE]]
define float @entry(i32 %i) {
  %at = getelementptr [64 x float], ptr addrspacecast (ptr addrspace(1) @table to ptr), i32 0, i32 %i
  %value = load float, ptr %at
  ret float %value
}

; CHECK: define ptx_kernel void @"read$ferry"(ptr %out, i32 %i, ptr {{.*}}byval([256 x i8]) {{.*}}%ferry.frame)
; CHECK: asm "mov.u64
; CHECK: define ptx_kernel void @read(ptr %0, i32 %1)
; CHECK-NEXT: call void @__assertfail
define ptx_kernel void @read(ptr %out, i32 %i) {
  %value = call float @entry(i32 %i)
  store float %value, ptr %out
  ret void
}

; CHECK-NOT: !ferry
!ferry.module = !{!0}
!ferry.types = !{!1}
!ferry.globals = !{!2}
!ferry.kernels = !{!3}
!0 = !{!"version", i64 1}
!1 = !{!"name", !"table", !"size", i64 256, !"align", i64 4}
!2 = !{!"global", ptr addrspace(1) @table, !"key", !"table", !"type", i64 0}
!3 = !{!"kernel", ptr @read}
