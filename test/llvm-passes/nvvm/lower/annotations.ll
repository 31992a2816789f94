; ferry-nvvm-annotations describes kernels and loops in the metadata that libNVVM
; reads, and removes the named metadata that it would reject.

; RUN: split-file --leading-lines %s %t
; DEFINE: %{annotations} = %{opt} -passes=ferry-nvvm-annotations -S
; RUN: %{annotations} %t/kernel.ll | FileCheck %t/kernel.ll --implicit-check-not='!llvm.'
; RUN: %{annotations} %t/loops.ll | FileCheck %t/loops.ll --implicit-check-not=mustprogress
; RUN: not %{annotations} %t/malformed.ll 2>&1 | FileCheck %t/malformed.ll
; RUN: not %{annotations} %t/clusters.ll 2>&1 | FileCheck %t/clusters.ll
; RUN: %{unchanged} -passes=ferry-nvvm-annotations %t/no-kernel.ll

;--- kernel.ll
target triple = "nvptx64-nvidia-cuda"

; An attribute with several axes gives one entry for each. The parameters of a
; kernel are numbered from 1.
; CHECK:      !nvvmir.version = !{[[VERSION:![0-9]+]]}
; CHECK:      [[VERSION]] = !{i32 2, i32 0}
; CHECK-NEXT: = !{ptr @kernel, !"kernel", i32 1}
; CHECK-NEXT: = !{ptr @kernel, !"maxntidx", i32 128}
; CHECK-NEXT: = !{ptr @kernel, !"maxntidy", i32 2}
; CHECK-NEXT: = !{ptr @kernel, !"maxnreg", i32 40}
; CHECK-NEXT: = !{ptr @kernel, !"grid_constant", [[PARAMETERS:![0-9]+]]}
; CHECK-NEXT: [[PARAMETERS]] = !{i32 2}
define ptx_kernel void @kernel(ptr %out, ptr byval(i32) "nvvm.grid_constant" %in) "nvvm.maxntid"="128,2" "nvvm.maxnreg"="40" {
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"a compiler"}

;--- loops.ll
; `#pragma unroll` means full unrolling to nvcc. libNVVM reads no other hints.
target triple = "nvptx64-nvidia-cuda"

; CHECK: br i1 %again, label %unrolled, label %plain, !llvm.loop [[LOOP:![0-9]+]]
; CHECK: br i1 %again, label %plain, label %done{{$}}
define void @f(i1 %again) {
  br label %unrolled
unrolled:
  br i1 %again, label %unrolled, label %plain, !llvm.loop !0
plain:
  br i1 %again, label %plain, label %done, !llvm.loop !1
done:
  ret void
}

; CHECK: [[LOOP]] = distinct !{[[LOOP]], [[HINT:![0-9]+]]}
; CHECK: [[HINT]] = !{!"llvm.loop.unroll.full"}
!0 = distinct !{!0, !{!"llvm.loop.mustprogress"}, !{!"llvm.loop.unroll.enable"}}
!1 = distinct !{!1, !{!"llvm.loop.mustprogress"}}

;--- malformed.ll
; CHECK: error: ferry: cannot lower 'kernel' for libNVVM: its attribute nvvm.maxntid is malformed
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel() "nvvm.maxntid"="1,2,3,4" {
  ret void
}

;--- clusters.ll
; CHECK: error: ferry: cannot lower 'kernel' for libNVVM: it has no nvvm.blocksareclusters
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel() "nvvm.blocksareclusters" {
  ret void
}

;--- no-kernel.ll
; A device function needs no entry, and that of a managed variable stays.
target triple = "nvptx64-nvidia-cuda"

@counter = addrspace(1) global i32 0

define void @f() {
  ret void
}

!nvvm.annotations = !{!0}
!nvvmir.version = !{!1}
!0 = !{ptr addrspace(1) @counter, !"managed", i32 1}
!1 = !{i32 2, i32 0}
