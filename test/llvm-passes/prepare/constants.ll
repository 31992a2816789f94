; ferry-constants keeps constant memory, address space 4, within its 64 KiB. A
; "promoted" variable is one that Clang has put there by itself.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-constants -S %t/overflow.ll | FileCheck %t/overflow.ll
; RUN: %{opt} -passes=ferry-constants -S %t/host.ll | FileCheck %t/host.ll
; RUN: %{unchanged} -passes=ferry-constants %t/full.ll

;--- overflow.ll
; The largest promoted variable moves to global memory, and then the rest fits.
; What the user has declared __constant__ stays, although it is larger still.
target triple = "nvptx64-nvidia-cuda"

; CHECK:      @declared = addrspace(4) global
; CHECK-NEXT: @small = internal addrspace(4) constant
; CHECK-NEXT: @large = internal addrspace(1) constant [30000 x i8] zeroinitializer, align 16
@declared = addrspace(4) global [40000 x i8] zeroinitializer
@small = internal addrspace(4) constant [10000 x i8] zeroinitializer
@large = internal addrspace(4) constant [30000 x i8] zeroinitializer, align 16

; CHECK-LABEL: define i8 @read(
; CHECK-NEXT:    load i8, ptr addrspacecast (ptr addrspace(1) @large to ptr)
define i8 @read() {
  %value = load i8, ptr addrspacecast (ptr addrspace(4) @large to ptr)
  ret i8 %value
}

; The annotation follows the variable.
; CHECK: !{!"global", ptr addrspace(1) @large, !"lives", !"promoted"
!ferry.module = !{!0}
!ferry.globals = !{!1, !2}
!0 = !{!"version", i64 1}
!1 = !{!"global", ptr addrspace(4) @small, !"lives", !"promoted"}
!2 = !{!"global", ptr addrspace(4) @large, !"lives", !"promoted"}

;--- host.ll
; A host variable gets its value at the launch, so it loses its initializer.
target triple = "nvptx64-nvidia-cuda"

; CHECK: @counter = external addrspace(4) global i32{{$}}
$counter = comdat any
@counter = linkonce_odr addrspace(4) global i32 7, comdat

!ferry.module = !{!0}
!ferry.types = !{!1}
!ferry.globals = !{!2}
!0 = !{!"version", i64 1}
!1 = !{!"name", !"int", !"size", i64 4, !"align", i64 4}
!2 = !{!"global", ptr addrspace(4) @counter, !"key", !"counter", !"type", i64 0}

;--- full.ll
; Exactly 64 KiB fit, and global memory does not count.
target triple = "nvptx64-nvidia-cuda"

@table = internal addrspace(4) constant [65536 x i8] zeroinitializer
@elsewhere = addrspace(1) global [65536 x i8] zeroinitializer

!ferry.module = !{!0}
!ferry.globals = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"global", ptr addrspace(4) @table, !"lives", !"promoted"}
