; ferry-launches refuses captured data whose layout differs between the host and
; the device. Here it is `struct Range { float low, high; } range`.

; RUN: split-file --leading-lines %s %t && cd %t
; RUN: cat device.ll types.ll | %{opt} -passes=ferry-globals -S | python3 %S/../Inputs/blob.py ferry_manifest \
; RUN:   | python3 %S/Inputs/annotation.py 90 > sm_90.ll
; RUN: cat host.ll types.ll sm_90.ll > same.ll
; RUN: %{opt} -passes=ferry-launches -S same.ll | FileCheck %s --check-prefix=SAME
; SAME: @ferry.variables = {{.*}} { ptr @range,

; Each of these changes the host's types in one place.
; DEFINE: %{is-refused} = same.ll | not %{opt} -passes=ferry-launches -disable-output 2>&1 | FileCheck %s --check-prefixes
; CHECK: error: {{.*}}ferry: a kernel captures data whose layout differs between the host and the device:

; RUN: sed 's/"float"/"int"/' %{is-refused}=CHECK,TYPE
; TYPE-SAME: 'range.low' is a 'float' on the device and a 'int' on the host

; RUN: sed 's/"bit-offset", i64 32/"bit-offset", i64 0/' %{is-refused}=CHECK,OFFSET
; OFFSET-SAME: 'range.high' lies elsewhere on the device than on the host

; RUN: sed 's/{!12, !13}/{!12}/' %{is-refused}=CHECK,FIELD
; FIELD-SAME: 'range' has the field 'high' only on the device

; RUN: sed 's/"size", i64 8/"size", i64 16/' %{is-refused}=CHECK,SIZE
; SIZE-SAME: 'range', a 'Range', takes 8 bytes on the device and 16 on the host

;--- types.ll
!ferry.types = !{!10, !11}
!10 = !{!"name", !"float", !"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"record", !"name", !"Range", !"size", i64 8, !"align", i64 4, !"fields", !{!12, !13}}
!12 = !{!"name", !"low", !"type", i64 0}
!13 = !{!"name", !"high", !"type", i64 0, !"bit-offset", i64 32}

;--- device.ll
target triple = "nvptx64-nvidia-cuda"

@range = external addrspace(1) global { float, float }

define ptx_kernel void @kernel(ptr %out) {
  %range = load <2 x float>, ptr addrspace(1) @range, align 4
  store <2 x float> %range, ptr %out
  ret void
}

!ferry.module = !{!0}
!ferry.globals = !{!1}
!ferry.kernels = !{!2}
!0 = !{!"version", i64 1}
!1 = !{!"global", ptr addrspace(1) @range, !"key", !"range", !"name", !"range", !"type", i64 1}
!2 = !{!"kernel", ptr @kernel}

;--- host.ll
target triple = "x86_64-unknown-linux-gnu"

@range = global { float, float } zeroinitializer

!ferry.module = !{!0}
!ferry.globals = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"global", ptr @range, !"key", !"range", !"type", i64 1}
