; ferry-nvvm-check reports whatever libNVVM is not known to compile correctly.
; opt stops at the first error, so each has a module of its own.

; RUN: split-file --leading-lines %s %t
; DEFINE: %{refused} = not %{opt} -passes=ferry-nvvm-check -disable-output
; RUN: %{refused} %t/type.ll 2>&1 | FileCheck %t/type.ll
; RUN: %{refused} %t/instruction.ll 2>&1 | FileCheck %t/instruction.ll
; RUN: %{refused} %t/cast.ll 2>&1 | FileCheck %t/cast.ll
; RUN: %{refused} %t/intrinsic.ll 2>&1 | FileCheck %t/intrinsic.ll
; RUN: %{refused} %t/variable.ll 2>&1 | FileCheck %t/variable.ll
; RUN: %{opt} -passes=ferry-nvvm-check -S %t/leftovers.ll | FileCheck %t/leftovers.ll --implicit-check-not=@
; RUN: %{unchanged} -passes=ferry-nvvm-check %t/legal.ll

;--- type.ll
; CHECK: error: {{.*}}ferry: cannot lower '%x = load fp128, ptr %p, align 16' in function 'f' for libNVVM: it has no floating-point type wider than double
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
  %x = load fp128, ptr %p
  ret void
}

;--- instruction.ll
; CHECK: error: {{.*}}ferry: cannot lower '%y = freeze i32 %x' in function 'f' for libNVVM: it has no such instruction
target triple = "nvptx64-nvidia-cuda"

define void @f(i32 %x) {
  %y = freeze i32 %x
  ret void
}

;--- cast.ll
; CHECK: error: {{.*}} for libNVVM: a pointer can be cast only to and from the generic address space
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr addrspace(1) %global) {
  %shared = addrspacecast ptr addrspace(1) %global to ptr addrspace(3)
  ret void
}

;--- intrinsic.ll
; CHECK: error: ferry: cannot lower 'llvm.smax.i32' for libNVVM: it has no such intrinsic
target triple = "nvptx64-nvidia-cuda"

define void @f(i32 %x) {
  %max = call i32 @llvm.smax.i32(i32 %x, i32 0)
  ret void
}

;--- variable.ll
; CHECK: error: ferry: cannot lower 'tile' for libNVVM: shared memory cannot have an initial value
target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global i32 1

;--- leftovers.ll
; An unused declaration and an empty list of constructors are dropped, not refused.
target triple = "nvptx64-nvidia-cuda"

@llvm.global_ctors = appending global [0 x { i32, ptr, ptr }] zeroinitializer

declare fp128 @unused(fp128)

; CHECK: define void @f()
define void @f() {
  ret void
}

;--- legal.ll
target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global [4 x float] poison
@table = addrspace(4) constant { i128, half } { i128 1, half 1.0 }

define ptx_kernel void @kernel(ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr float, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %thread
  %value = load float, ptr %at
  store float %value, ptr %out
  ret void
}
