; NVVM IR, as its specification writes it, keeps the intrinsics that LLVM never
; had. Its atomics stay relaxed and device-wide, also in bitcode.
;
; RUN: ferry-nvvm --arch=sm_90 %s -o %t.ptx
; RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=.extern --implicit-check-not=atom.sys --implicit-check-not=fence.sc
; RUN: ptxas -arch=sm_90 %t.ptx -o %t.cubin
; RUN: ferry-nvvm --arch=sm_90 --emit=bitcode %s | ferry-nvvm --arch=sm_90 | FileCheck %s

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global float undef

; CHECK-LABEL: .entry warp
; CHECK-DAG:   shfl.sync.bfly.b32
; CHECK-DAG:   vote.sync.ballot.b32
; CHECK-DAG:   match.all.sync.b32
; CHECK-DAG:   match.any.sync.b32
; CHECK-DAG:   bar{{(rier)?}}.red.popc.u32
; CHECK-DAG:   membar.gl
; CHECK-DAG:   membar.sys
define ptx_kernel void @warp(i32* %out, i32 %x) {
  %moved = call { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32 -1, i32 3, i32 %x, i32 1, i32 31)
  %valid = extractvalue { i32, i1 } %moved, 1
  %votes = call { i32, i1 } @llvm.nvvm.vote.sync(i32 -1, i32 3, i1 %valid)
  %mask = extractvalue { i32, i1 } %votes, 0
  %all = call { i32, i1 } @llvm.nvvm.match.all.sync.i32(i32 -1, i32 %mask)
  %same = extractvalue { i32, i1 } %all, 0
  %any = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %same)
  %count = call i32 @llvm.nvvm.barrier0.popc(i32 %any)
  call void @llvm.nvvm.membar(i32 0)
  store i32 %count, i32* %out
  call void @llvm.nvvm.membar(i32 2)
  ret void
}

; CHECK-LABEL: .entry atomics
; CHECK:       atom.global.add.f32
; CHECK:       atom.global.inc.u32
; CHECK:       atom.global.max.s32
; CHECK:       atom.shared.add.f32
define ptx_kernel void @atomics(float* %sum, i32* %count) {
  %a = call float @llvm.nvvm.atomic.load.add.f32.p0f32(float* %sum, float 1.0)
  %b = call i32 @llvm.nvvm.atomic.load.inc.32.p0i32(i32* %count, i32 9)
  %c = atomicrmw max i32* %count, i32 %b monotonic
  %shared = addrspacecast float addrspace(3)* @tile to float*
  %d = call float @llvm.nvvm.atomic.load.add.f32.p0f32(float* %shared, float %a)
  store float %d, float* %sum
  ret void
}

declare { i32, i1 } @llvm.nvvm.shfl.sync.i32(i32, i32, i32, i32, i32)
declare { i32, i1 } @llvm.nvvm.vote.sync(i32, i32, i1)
declare { i32, i1 } @llvm.nvvm.match.all.sync.i32(i32, i32)
declare i32 @llvm.nvvm.match.any.sync.i32(i32, i32)
declare i32 @llvm.nvvm.barrier0.popc(i32)
declare void @llvm.nvvm.membar(i32)
declare float @llvm.nvvm.atomic.load.add.f32.p0f32(float*, float)
declare i32 @llvm.nvvm.atomic.load.inc.32.p0i32(i32*, i32)

!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
