; ferry-launches sends the calls that launch a kernel, or ask about one, through
; the runtime. registration.ll and layouts.ll test the rest of this pass.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-launches -S %t/launch.ll | FileCheck %t/launch.ll
; RUN: %{opt} -passes=ferry-launches -S %t/variants.ll | FileCheck %t/variants.ll
; RUN: %{opt} -passes=ferry-launches -S %t/query.ll | FileCheck %t/query.ll
; RUN: %{unchanged} -passes=ferry-launches %t/captures-nothing.ll
; RUN: %{unchanged} -passes=ferry-launches %t/other-functions.ll

;--- launch.ll
target triple = "x86_64-unknown-linux-gnu"

declare i32 @cudaLaunchKernelExC(ptr, ptr, ptr)

; CHECK-LABEL: define void @launch(
; CHECK-NEXT:    call i32 @cudaLaunchKernelExC.ferry(ptr %config, ptr %kernel, ptr %arguments)
define void @launch(ptr %config, ptr %kernel, ptr %arguments) {
  call i32 @cudaLaunchKernelExC(ptr %config, ptr %kernel, ptr %arguments)
  ret void
}

; Thrust and CUB pass the function's address around.
; CHECK-LABEL: define ptr @address(
; CHECK-NEXT:    ret ptr @cudaLaunchKernelExC.ferry
define ptr @address() {
  ret ptr @cudaLaunchKernelExC
}

; The reference to the hook is weak, and without it the wrapper calls CUDA.
; CHECK-LABEL: define internal i32 @cudaLaunchKernelExC.ferry(
; CHECK-NEXT:    [[LINKED:%.*]] = icmp ne ptr @ferry_launch_ex, null
; CHECK-NEXT:    br i1 [[LINKED]], label %[[PRESENT:[0-9]+]], label %[[ABSENT:[0-9]+]]
; CHECK:       {{^}}[[PRESENT]]:
; CHECK-NEXT:    call i32 @ferry_launch_ex(ptr %0, ptr %1, ptr %2, ptr @cudaLaunchKernelExC, i32 0)
; CHECK:       {{^}}[[ABSENT]]:
; CHECK-NEXT:    call i32 @cudaLaunchKernelExC(ptr %0, ptr %1, ptr %2)
; CHECK:       declare extern_weak i32 @ferry_launch_ex(

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- variants.ll
target triple = "x86_64-unknown-linux-gnu"

; The hook's last argument says that the default stream is the per-thread one.
; CHECK: call i32 @ferry_launch_ex({{.*}}, ptr @cudaLaunchKernelExC_ptsz, i32 1)
declare i32 @cudaLaunchKernelExC_ptsz(ptr, ptr, ptr)

; This function has five parameters in CUDA 12, and six in CUDA 13.
; CHECK: call i32 @ferry_add_node_v1({{.*}}, ptr @cudaGraphAddNode, i32 0)
declare i32 @cudaGraphAddNode(ptr, ptr, ptr, i64, ptr)

@used = global [2 x ptr] [ptr @cudaLaunchKernelExC_ptsz, ptr @cudaGraphAddNode]

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- query.ll
; A question about a kernel is put about its carrier, which is what runs.
target triple = "x86_64-unknown-linux-gnu"

declare i32 @cudaFuncGetAttributes(ptr, ptr)

; CHECK-LABEL: define void @ask(
; CHECK-NEXT:    call i32 @cudaFuncGetAttributes.ferry(ptr %out, ptr %kernel)
define void @ask(ptr %out, ptr %kernel) {
  call i32 @cudaFuncGetAttributes(ptr %out, ptr %kernel)
  ret void
}

; CHECK-LABEL: define internal i32 @cudaFuncGetAttributes.ferry(
; CHECK:         [[CARRIER:%.*]] = call ptr @ferry_carrier_of(ptr %1)
; CHECK-NEXT:    call i32 @cudaFuncGetAttributes(ptr %0, ptr [[CARRIER]])

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- captures-nothing.ll
; An empty manifest says that no kernel of the file reads host data. The stub
; keeps its direct call, and nothing is registered.
target triple = "x86_64-unknown-linux-gnu"

declare i32 @cudaLaunchKernel(ptr, i64, i32, i64, i32, ptr, i64, ptr)

define void @stub() {
  call i32 @cudaLaunchKernel(ptr @stub, i64 1, i32 1, i64 1, i32 1, ptr null, i64 0, ptr null)
  ret void
}

!ferry.module = !{!0}
!ferry.manifests = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"architecture", i64 90}

;--- other-functions.ll
; These have CUDA's names, but one has a signature that Ferry does not know, and
; the other is the program's own.
target triple = "x86_64-unknown-linux-gnu"

declare i32 @cudaLaunchKernel(ptr)

define i32 @cudaGraphExecDestroy(ptr %graph) {
  ret i32 0
}

define void @caller() {
  call i32 @cudaLaunchKernel(ptr null)
  call i32 @cudaGraphExecDestroy(ptr null)
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}
