; ferry-nvvm-inline-ptx has LLVM's back end write the PTX for an operation that
; libNVVM lacks, for the architecture in the functions' attributes.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-nvvm-inline-ptx -S %t/lowered.ll | FileCheck %t/lowered.ll
; RUN: not %{opt} -passes=ferry-nvvm-inline-ptx -disable-output %t/too-new.ll 2>&1 | FileCheck %t/too-new.ll
; RUN: %{unchanged} -passes=ferry-nvvm-inline-ptx %t/native.ll

;--- lowered.ll
target triple = "nvptx64-nvidia-cuda"

; The PTX has registers of its own, and a constant is not among its operands.
; CHECK-LABEL: define i32 @intrinsic(
; CHECK-NEXT:    [[SUM:%.*]] = call i32 asm sideeffect "{{.*}}redux.sync.add.s32 \09%own_r{{.*}}", "=r,r,~{memory}"(i32 %x)
; CHECK-NEXT:    ret i32 [[SUM]]
define i32 @intrinsic(i32 %x) "target-cpu"="sm_90" {
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
  ret i32 %sum
}

; Arithmetic has no side effects, so libNVVM may still move or delete it.
; CHECK-LABEL: define half @arithmetic(
; CHECK:         call i16 asm "{{.*}}add.rn.f16{{.*}}", "=h,h,h"(
define half @arithmetic(half %a, half %b) "target-cpu"="sm_90" {
  %sum = fadd half %a, %b
  ret half %sum
}

;--- too-new.ll
; Of the two operations, the error names the one that the back end cannot select.
; CHECK-NOT: fadd
; CHECK: error: {{.*}}ferry: cannot lower '%sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)' in function 'f' for libNVVM: neither it nor LLVM has an instruction for that on sm_75
target triple = "nvptx64-nvidia-cuda"

define void @f(i32 %x, half %h) "target-cpu"="sm_75" {
  %twice = fadd half %h, %h
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
  ret void
}

;--- native.ll
; libNVVM can move a half, although it cannot compute with one.
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, float %x) {
  %value = load half, ptr %p
  %bits = bitcast half %value to i16
  %sum = fadd float %x, %x
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret void
}
