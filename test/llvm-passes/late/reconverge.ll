; ferry-reconverge gathers a warp after a call into a recursion, unless a thread
; may wait for another in there.

; RUN: %{opt} -passes=ferry-reconverge -S %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK-NEXT:    [[MASK:%.*]] = call i32 @llvm.nvvm.activemask()
; CHECK-NEXT:    call void @counts(ptr %p)
; CHECK-NEXT:    call void @llvm.nvvm.bar.warp.sync(i32 [[MASK]])
; CHECK-NEXT:    call void @locks(ptr %p)
; CHECK-NEXT:    call void @shuffles(ptr %p)
; CHECK-NEXT:    call void @leaves(ptr %p)
; CHECK-NEXT:    ret void
define ptx_kernel void @kernel(ptr %p) {
  call void @counts(ptr %p)
  call void @locks(ptr %p)
  call void @shuffles(ptr %p)
  call void @leaves(ptr %p)
  ret void
}

; CHECK-LABEL: define void @counts(
; CHECK-NEXT:    atomicrmw
; CHECK-NEXT:    call void @counts(ptr %p)
; CHECK-NEXT:    ret void
define void @counts(ptr %p) #0 {
  atomicrmw add ptr %p, i32 1 monotonic
  call void @counts(ptr %p)
  ret void
}

define void @locks(ptr %p) #0 {
  call void @acquire(ptr %p)
  call void @locks(ptr %p)
  ret void
}

define void @acquire(ptr %p) {
  br label %spin
spin:
  %held = atomicrmw xchg ptr %p, i32 1 acquire
  %free = icmp eq i32 %held, 0
  br i1 %free, label %done, label %spin
done:
  ret void
}

define void @shuffles(ptr %p) #0 {
  call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 0, i32 0, i32 31)
  call void @shuffles(ptr %p)
  ret void
}

declare void @elsewhere()
define void @leaves(ptr %p) #0 {
  call void @elsewhere()
  call void @leaves(ptr %p)
  ret void
}

attributes #0 = { "ferry-recursive" "target-cpu"="sm_90" }
