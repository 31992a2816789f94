; ferry-nvvm-atomics leaves to libNVVM only the atomics that are relaxed and as
; wide as the device, since it would make all others so.

; RUN: split-file --leading-lines %s %t
; DEFINE: %{atomics} = %{opt} -passes=ferry-nvvm-atomics -S
; RUN: %{atomics} %t/lowered.ll | FileCheck %t/lowered.ll
; RUN: not %{atomics} %t/scope.ll 2>&1 | FileCheck %t/scope.ll
; RUN: not %{atomics} %t/misaligned.ll 2>&1 | FileCheck %t/misaligned.ll
; RUN: not %{atomics} %t/wide.ll 2>&1 | FileCheck %t/wide.ll
; RUN: %{unchanged} -passes=ferry-nvvm-atomics %t/native.ll

;--- lowered.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @orderings(
define void @orderings(ptr %p, ptr addrspace(3) %shared) {
  ; CHECK: asm sideeffect "fence.sc.sys; atom.acq_rel.sys.add.u32 $0, [$1], $2;", "=r,l,r,~{memory}"({{.*}}, i32 1)
  atomicrmw add ptr %p, i32 1 seq_cst
  ; CHECK: asm sideeffect "ld.acquire.cta.shared.b32 $0, [$1];"
  load atomic i32, ptr addrspace(3) %shared syncscope("block") acquire, align 4
  ; CHECK: asm sideeffect "st.release.gpu.b64 [$0], $1;"
  store atomic i64 0, ptr %p syncscope("device") release, align 8
  ; CHECK: asm sideeffect "fence.acq_rel.sys;"
  fence acquire
  ret void
}

; PTX has no such operation, so it becomes a loop.
; CHECK-LABEL: define i32 @nand(
; CHECK:       {{^}}[[AGAIN:[0-9]+]]:
; CHECK-NEXT:    [[SEEN:%.*]] = phi i32
; CHECK-NEXT:    [[BOTH:%.*]] = and i32 [[SEEN]], %x
; CHECK-NEXT:    [[NEW:%.*]] = xor i32 [[BOTH]], -1
; CHECK-NEXT:    cmpxchg ptr %p, i32 [[SEEN]], i32 [[NEW]] syncscope("device") monotonic
; CHECK:         br i1 {{.*}}, label %[[AGAIN]]
define i32 @nand(ptr %p, i32 %x) {
  %old = atomicrmw nand ptr %p, i32 %x syncscope("device") monotonic
  ret i32 %old
}

; CHECK-LABEL: define void @add_float(
; CHECK-NEXT:    call float @legacy.llvm.nvvm.atomic.load.add.f32.p0f32(
define void @add_float(ptr %p) {
  atomicrmw fadd ptr %p, float 1.0 syncscope("device") monotonic
  ret void
}

; No other thread can see the stack.
; CHECK-LABEL: define void @on_stack(
; CHECK-NEXT:    %slot = alloca i32
; CHECK-NEXT:    [[OLD:%.*]] = load i32, ptr %slot
; CHECK-NEXT:    [[NEW:%.*]] = add i32 [[OLD]], 1
; CHECK-NEXT:    store i32 [[NEW]], ptr %slot
define void @on_stack() {
  %slot = alloca i32
  atomicrmw add ptr %slot, i32 1 seq_cst
  ret void
}

; CUDA's atomicAdd is relaxed, although Clang's header makes it seq_cst.
; CHECK-LABEL: define void @_ZL12__iAtomicAddPii(
; CHECK-NEXT:    atomicrmw add ptr %p, i32 %x syncscope("device") monotonic
define void @_ZL12__iAtomicAddPii(ptr %p, i32 %x) {
  atomicrmw add ptr %p, i32 %x seq_cst
  ret void
}

;--- scope.ll
; CHECK: error: {{.*}}ferry: cannot lower 'fence syncscope("agent") seq_cst' in function 'f' for libNVVM: PTX has no scope 'agent'
target triple = "nvptx64-nvidia-cuda"

define void @f() {
  fence syncscope("agent") seq_cst
  ret void
}

;--- misaligned.ll
; CHECK: error: {{.*}} for libNVVM: an atomic must be aligned to its size
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) {
  atomicrmw add ptr %p, i32 1 monotonic, align 2
  ret void
}

;--- wide.ll
; CHECK: error: {{.*}} for libNVVM: atomics of 128 bits need sm_90
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p) "target-cpu"="sm_80" {
  atomicrmw xchg ptr %p, i128 1 monotonic
  ret void
}

;--- native.ll
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, ptr addrspace(3) %shared) {
  atomicrmw add ptr %p, i32 1 syncscope("device") monotonic
  atomicrmw umax ptr addrspace(3) %shared, i64 1 syncscope("device") monotonic
  cmpxchg ptr %p, i32 0, i32 1 syncscope("device") monotonic monotonic
  store volatile i32 0, ptr %p
  ret void
}
