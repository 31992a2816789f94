; ferry-table-reads hides the frame's address behind inline PTX where the threads
; of a warp may read different entries, so that the back end emits no ld.param.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-table-reads -S %t/divergent.ll | FileCheck %t/divergent.ll
; RUN: %{unchanged} -passes=ferry-table-reads %t/uniform.ll

;--- divergent.ll
target triple = "nvptx64-nvidia-cuda"

; Only the divergent read goes through the hidden pointer.
; CHECK-LABEL: define ptx_kernel void @by_thread(
; CHECK:         %table = getelementptr i8, ptr %frame, i64 16
; CHECK-NEXT:    [[HIDDEN:%.*]] = call ptr asm "mov.u64 $0, $1;", "=l,l"(ptr %table)
; CHECK-NEXT:    %first = load float, ptr %table
; CHECK-NEXT:    %entry = getelementptr float, ptr [[HIDDEN]], i32 %thread
define ptx_kernel void @by_thread(ptr byval([256 x i8]) "ferry-frame" %frame) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %table = getelementptr i8, ptr %frame, i64 16
  %first = load float, ptr %table
  %entry = getelementptr float, ptr %table, i32 %thread
  %value = load float, ptr %entry
  ret void
}

; A callee may index the table in any way. The calls share one hidden pointer.
; CHECK-LABEL: define ptx_kernel void @by_callee(
; CHECK-NEXT:    [[HIDDEN:%.*]] = call ptr asm "mov.u64 $0, $1;", "=l,l"(ptr %frame)
; CHECK-NEXT:    call void @look_up(ptr [[HIDDEN]])
; CHECK-NEXT:    call void @look_up(ptr [[HIDDEN]])
define ptx_kernel void @by_callee(ptr byval([256 x i8]) "ferry-frame" %frame) {
  call void @look_up(ptr %frame)
  call void @look_up(ptr %frame)
  ret void
}

declare void @look_up(ptr)

;--- uniform.ll
target triple = "nvptx64-nvidia-cuda"

; A kernel's argument is the same in all threads.
define ptx_kernel void @by_argument(i32 %i, ptr byval([256 x i8]) "ferry-frame" %frame) {
  %entry = getelementptr float, ptr %frame, i32 %i
  %value = load float, ptr %entry
  ret void
}

define ptx_kernel void @copied(ptr %out, ptr byval([256 x i8]) "ferry-frame" %frame) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %frame, i64 256, i1 false)
  ret void
}

; The user's own parameter is not a frame.
define ptx_kernel void @own_table(ptr byval([256 x i8]) %table) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %entry = getelementptr float, ptr %table, i32 %thread
  %value = load float, ptr %entry
  ret void
}
