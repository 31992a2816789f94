; Only a kernel that reads a marked value keeps its IR. The addresses of the
; variables that it shares come from one more kernel.
; RUN: %{opt} -passes='ferry-early,print<ferry-manifest>' -S %s 2>&1 | FileCheck %s

; CHECK:      variants of 'reads'
; CHECK-NEXT:   value 'size': root 0, bytes [0, 4)
; CHECK-NEXT:   value 'step': argument 0, bytes [0, 4)
; CHECK-NOT:  variants of
; CHECK:      define weak_odr ptx_kernel void @ferry_symbols_
; CHECK-NEXT:   getelementptr
; CHECK-NEXT:   store ptr addrspacecast (ptr addrspace(1) @total to ptr)
; CHECK-NEXT:   ret void

target triple = "nvptx64-nvidia-cuda"

@size = external addrspace(1) global i32
@total = addrspace(1) externally_initialized global i32 0

define ptx_kernel void @reads(i32 %step) {
  %size = load i32, ptr addrspacecast (ptr addrspace(1) @size to ptr)
  %product = mul i32 %size, %step
  store i32 %product, ptr addrspace(1) @total
  ret void
}

define ptx_kernel void @ignores(i32 %step) {
  store i32 1, ptr addrspace(1) @total
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!1}
!ferry.globals = !{!2}
!ferry.kernels = !{!3, !4}
!0 = !{!"version", i64 1}
!1 = !{!"name", !"int", !"size", i64 4, !"align", i64 4}
!2 = !{!"global", ptr addrspace(1) @size, !"key", !"size", !"name", !"size", !"type", i64 0, !"specialize", i64 1}
!3 = !{!"kernel", ptr @reads, !"arguments", !5}
!4 = !{!"kernel", ptr @ignores, !"arguments", !5}
!5 = !{!{!"name", !"step", !"type", i64 0, !"specialize", i64 1}}
