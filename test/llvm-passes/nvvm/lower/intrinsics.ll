; ferry-nvvm-intrinsics gives a common intrinsic its older name, or replaces it
; with inline PTX. The bitcode writer drops the prefix `legacy.` from a name.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-nvvm-intrinsics -S %t/lowered.ll | FileCheck %t/lowered.ll
; RUN: %{unchanged} -passes=ferry-nvvm-intrinsics %t/kept.ll

;--- lowered.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @renamed(
; CHECK-NEXT:    call float @legacy.llvm.nvvm.fabs.f(float %x)
define void @renamed(float %x) {
  %magnitude = call float @llvm.nvvm.fabs.f32(float %x)
  ret void
}

; Only __syncthreads, which is barrier 0, has an older intrinsic.
; CHECK-LABEL: define void @barriers(
; CHECK-NEXT:    call void @legacy.llvm.nvvm.barrier0()
; CHECK-NEXT:    call void asm sideeffect "bar.sync $0;", "r,~{memory}"(i32 1) [[CONVERGENT:#[0-9]+]]
define void @barriers() {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 1)
  ret void
}

; In LLVM 7 these names have typed pointers, and a lifetime marker has a size.
; CHECK-LABEL: define void @memory(
; CHECK-NEXT:    %buffer = alloca
; CHECK-NEXT:    call void @legacy.llvm.lifetime.start.p0i8(i64 16, ptr %buffer)
; CHECK-NEXT:    call void @legacy.llvm.memcpy.p0i8.p1i8.i64(ptr align 4 %buffer, ptr addrspace(1) %from, i64 16, i1 false)
define void @memory(ptr addrspace(1) %from) {
  %buffer = alloca [4 x i32]
  call void @llvm.lifetime.start.p0(ptr %buffer)
  call void @llvm.memcpy.p0.p1.i64(ptr align 4 %buffer, ptr addrspace(1) %from, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: define float @ldg(
; CHECK:         [[VALUE:%.*]] = call float asm "ld.global.nc.b32 $0, [$1];"
; CHECK-NEXT:    ret float [[VALUE]]
define float @ldg(ptr addrspace(1) %p) {
  %value = load float, ptr addrspace(1) %p, !invariant.load !{}
  ret float %value
}

; CHECK: attributes [[CONVERGENT]] = { convergent

;--- kept.ll
target triple = "nvptx64-nvidia-cuda"

define void @native(float %x) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %root = call float @llvm.sqrt.f32(float %x)
  ret void
}

; ferry-nvvm-inline-ptx lowers this one.
define void @not_in_the_table(i32 %x) {
  %sum = call i32 @llvm.nvvm.redux.sync.add(i32 %x, i32 -1)
  ret void
}

; ld.global.nc needs an aligned address in global memory.
define void @not_ldg(ptr %generic, ptr addrspace(1) %global) {
  %anywhere = load float, ptr %generic, !invariant.load !{}
  %misaligned = load float, ptr addrspace(1) %global, align 2, !invariant.load !{}
  ret void
}
