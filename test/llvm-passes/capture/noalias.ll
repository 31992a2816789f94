; A buffer's parameter is noalias and readonly, unless the kernel writes something back.
; RUN: %{opt} -passes=ferry-globals -S %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@input = external global [2048 x i32]
@result = external global [2048 x i32]

define ptr @element(ptr %array, i64 %i) {
  %at = getelementptr i32, ptr %array, i64 %i
  ret ptr %at
}

; The attribute on @result changes nothing for a kernel that only reads it.
; CHECK: @"reads$ferry"(i64 %i, ptr %out, ptr noalias noundef readonly %0, ptr noalias noundef readonly %1)
define ptx_kernel void @reads(i64 %i, ptr %out) {
  %one = call ptr @element(ptr @input, i64 %i)
  %other = call ptr @element(ptr @result, i64 %i)
  %first = load i32, ptr %one
  %second = load i32, ptr %other
  store i32 %first, ptr %out
  ret void
}

; CHECK: @"writes$ferry"(i64 %i, ptr noundef %0, ptr noundef %1)
define ptx_kernel void @writes(i64 %i) {
  %from = call ptr @element(ptr @input, i64 %i)
  %to = call ptr @element(ptr @result, i64 %i)
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

; Unseen code may write through an address that has escaped.
; CHECK: @"leaks$ferry"(ptr %out, ptr noundef %0)
define ptx_kernel void @leaks(ptr %out) {
  store ptr @input, ptr %out
  ret void
}

; A read-only cache cannot serve an atomic load.
; CHECK: @"synchronizes$ferry"(ptr noundef %0)
define ptx_kernel void @synchronizes() {
  %value = load atomic i32, ptr @input acquire, align 4
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20, !21}
!ferry.kernels = !{!30, !31, !32, !33}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 8192, !"align", i64 4}
!20 = !{!"global", ptr @input, !"key", !"input", !"type", i64 0}
!21 = !{!"global", ptr @result, !"key", !"result", !"type", i64 0, !"writeback", i64 1}
!30 = !{!"kernel", ptr @reads}
!31 = !{!"kernel", ptr @writes}
!32 = !{!"kernel", ptr @leaks}
!33 = !{!"kernel", ptr @synchronizes}
