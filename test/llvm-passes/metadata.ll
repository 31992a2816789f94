; How the passes read and write the annotations. Each early pass does both, and
; ferry-overlays has nothing else to do for these modules.

; DEFINE: %{read} = %{opt} -passes=ferry-overlays -S
; RUN: split-file --leading-lines %s %t
; RUN: %{read} %t/valid.ll | FileCheck %t/valid.ll

; A later version is named in the error, even if this one cannot parse the rest.
; RUN: not %{read} %t/future.ll 2>&1 | FileCheck %t/future.ll

; Each of these damages the valid module in one place.
; DEFINE: %{is-malformed} = %t/valid.ll | not %{read} 2>&1 | FileCheck %s --check-prefix=MALFORMED
; MALFORMED: error: ferry: the !ferry metadata is malformed

; A key has no value.
; RUN: sed 's/"version", i64 1/"version"/' %{is-malformed}
; A number, a string, a list and a list's entry are each of another kind.
; RUN: sed 's/"size", i64 4/"size", !"four"/' %{is-malformed}
; RUN: sed 's/"key", !"gain"/"key", i64 7/' %{is-malformed}
; RUN: sed 's/"arguments", !{!6}/"arguments", i64 1/' %{is-malformed}
; RUN: sed 's/"arguments", !{!6}/"arguments", !{null}/' %{is-malformed}
; An enumerator is unknown.
; RUN: sed 's/"kind", !"pointer"/"kind", !"matrix"/' %{is-malformed}
; A type, a variable and an argument each refer to a type that does not exist.
; RUN: sed 's/"element", i64 0/"element", i64 2/' %{is-malformed}
; RUN: sed 's/"gain", !"type", i64 0/"gain", !"type", i64 2/' %{is-malformed}
; RUN: sed 's/"out", !"type", i64 1/"out", !"type", i64 2/' %{is-malformed}
; An alignment is not a power of two.
; RUN: sed 's/"align", i64 4/"align", i64 3/' %{is-malformed}

;--- valid.ll
target triple = "nvptx64-nvidia-cuda"

@gain = external addrspace(1) global float

declare ptx_kernel void @kernel(ptr)

; The entry for a variable that has been deleted is left out.
; CHECK: !ferry.globals = !{[[GAIN:![0-9]+]]}
!ferry.module = !{!0}
!ferry.types = !{!1, !2}
!ferry.globals = !{!3, !4}
!ferry.kernels = !{!5}

; A key that this version does not know is ignored.
; CHECK: = !{!"version", i64 1, !"relocatable", i64 1}
!0 = !{!"version", i64 1, !"colour", !"blue", !"relocatable", i64 1}

; The order of the keys is free, and a missing key has its default.
; CHECK-NEXT: = !{!"kind", !"scalar", !"name", !"float", !"size", i64 4, !"align", i64 4,
; CHECK-NEXT: = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0,
; CHECK-NEXT: [[GAIN]] = !{!"global", ptr addrspace(1) @gain, !"lives", !"host", !"key", !"gain", !"type", i64 0,
; CHECK-NEXT: = !{!"kernel", ptr @kernel, {{.*}} !"arguments", [[ARGUMENTS:![0-9]+]]}
; CHECK-NEXT: [[ARGUMENTS]] = !{[[OUT:![0-9]+]]}
; CHECK-NEXT: [[OUT]] = !{!"name", !"out", !"type", i64 1}
!1 = !{!"align", i64 4, !"size", i64 4, !"name", !"float"}
!2 = !{!"kind", !"pointer", !"size", i64 8, !"align", i64 8, !"element", i64 0}
!3 = !{!"global", ptr addrspace(1) @gain, !"key", !"gain", !"type", i64 0}
!4 = !{!"global", null, !"key", !"deleted", !"type", i64 0}
!5 = !{!"kernel", ptr @kernel, !"arguments", !{!6}}
!6 = !{!"name", !"out", !"type", i64 1}

;--- future.ll
; CHECK: error: ferry: the annotations have format version 2, but this Ferry reads version 1
target triple = "nvptx64-nvidia-cuda"

!ferry.module = !{!0}
!ferry.types = !{!1}
!0 = !{!"version", i64 2}
!1 = !{!"kind", !"matrix"}
