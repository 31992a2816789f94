; ferry-launches registers the manifest with the runtime, together with the host
; addresses of what it names, and registers each carrier with CUDA.

; The plugin hands the device's manifest to the host module as an annotation.
; Here two scripts do that, and cat puts each host module together.
; RUN: split-file --leading-lines %s %t && cd %t
; RUN: %{opt} -passes=ferry-globals -S device.ll | python3 %S/../Inputs/blob.py ferry_manifest > manifest
; RUN: python3 %S/Inputs/annotation.py 90 < manifest > sm_90.ll
; DEFINE: %{launches} = %{opt} -passes=ferry-launches -S

; RUN: cat host.ll by-call.ll sm_90.ll | %{launches} > by-call.out
; RUN: FileCheck host.ll < by-call.out
; RUN: FileCheck by-call.ll < by-call.out
; RUN: cat host.ll by-entry.ll sm_90.ll | %{launches} | FileCheck by-entry.ll

; Architectures with equal manifests share an image, and others do not.
; RUN: python3 %S/Inputs/annotation.py 100 < manifest > sm_100.ll
; RUN: cat host.ll by-call.ll sm_90.ll sm_100.ll | %{launches} | FileCheck host.ll
; RUN: cat host.ll by-call.ll sm_90.ll sm_80.ll | %{launches} | FileCheck sm_80.ll

; RUN: cat no-variable.ll sm_90.ll | not %{launches} 2>&1 | FileCheck no-variable.ll
; RUN: not %{launches} future.ll 2>&1 | FileCheck future.ll
; RUN: not %{launches} damaged.ll 2>&1 | FileCheck damaged.ll

;--- device.ll
target triple = "nvptx64-nvidia-cuda"

@gain = external addrspace(1) global float

define ptx_kernel void @apply(ptr %out) {
  %gain = load float, ptr addrspace(1) @gain
  store float %gain, ptr %out
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!1}
!ferry.globals = !{!2}
!ferry.kernels = !{!3}
!0 = !{!"version", i64 1}
!1 = !{!"name", !"float", !"size", i64 4, !"align", i64 4}
!2 = !{!"global", ptr addrspace(1) @gain, !"key", !"gain", !"name", !"gain", !"type", i64 0, !"file", !"gain.cu", !"line", i64 3, !"column", i64 7}
!3 = !{!"kernel", ptr @apply}

;--- host.ll
target triple = "x86_64-unknown-linux-gnu"

; CHECK-DAG: @ferry.variables = {{.*}} { ptr @gain, ptr null, ptr null }]
; CHECK-DAG: @ferry.kernels = {{.*}} { ptr @apply_stub, ptr @ferry.carrier }]
; CHECK-DAG: @ferry.manifest = private constant {{\[}}[[#SIZE:]] x i8]
; CHECK:     @ferry.images = private constant [1 x {{.*}} { i64 90, ptr @ferry.manifest, i64 [[#SIZE]], ptr @ferry.variables, ptr @ferry.kernels,
; CHECK:     @ferry.code = private constant [1 x { ptr, ptr }] zeroinitializer
; CHECK:     @ferry.module = {{.*}} { i64 4, i64 1, ptr @ferry.images, i64 12090, ptr null, ptr null, ptr @ferry.code }
@gain = global float 2.0
@symbol = constant [6 x i8] c"apply\00"

declare i32 @cudaLaunchKernel(ptr, i64, i32, i64, i32, ptr, i64, ptr)

; CHECK-LABEL: define void @apply_stub(
; CHECK-NEXT:    call i32 @cudaLaunchKernel.ferry(ptr @apply_stub,
define void @apply_stub() {
  call i32 @cudaLaunchKernel(ptr @apply_stub, i64 1, i32 1, i64 1, i32 1, ptr null, i64 0, ptr null)
  ret void
}

; A kernel that has no plan is launched as before.
; CHECK-LABEL: define void @plain_stub(
; CHECK-NEXT:    call i32 @cudaLaunchKernel(ptr @plain_stub,
define void @plain_stub() {
  call i32 @cudaLaunchKernel(ptr @plain_stub, i64 1, i32 1, i64 1, i32 1, ptr null, i64 0, ptr null)
  ret void
}

; From here on, the runtime may assume that all constants have their values.
; CHECK-LABEL: define i32 @main(
; CHECK-NEXT:    store i8 1, ptr @ferry_main_started
define i32 @main() {
  ret i32 0
}

; CHECK-LABEL: define internal void @ferry.register(
; CHECK-NEXT:    call void @ferry_register__link_with_libferry_rt(ptr @ferry.module)
; CHECK-NEXT:    call i32 @__cxa_atexit(ptr @ferry_unregister__link_with_libferry_rt, ptr @ferry.module, ptr @__dso_handle)
; CHECK:       declare void @ferry_register__link_with_libferry_rt(

!ferry.module = !{!0}
!ferry.types = !{!1}
!ferry.globals = !{!2}
!0 = !{!"version", i64 1, !"cuda-version", i64 12090}
!1 = !{!"name", !"float", !"size", i64 4, !"align", i64 4}
!2 = !{!"global", ptr @gain, !"key", !"gain", !"type", i64 0}

;--- by-call.ll
; Both registrations move ahead of the program's own constructors.
; CHECK: @ferry.symbol = {{.*}} c"apply$ferry\00"
; CHECK: @llvm.global_ctors = {{.*}} { i32 65534, ptr @__cuda_module_ctor, ptr null }, {{.*}} { i32 65534, ptr @ferry.register, ptr null }]
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @__cuda_module_ctor, ptr null }]

declare i32 @__cudaRegisterFunction(ptr, ptr, ptr, ptr, i32)

; CHECK-LABEL: define internal void @__cuda_module_ctor(
; CHECK-NEXT:    call i32 @__cudaRegisterFunction(ptr null, ptr @apply_stub, ptr @symbol, ptr @symbol, i32 -1)
; CHECK-NEXT:    call i32 @__cudaRegisterFunction(ptr null, ptr @ferry.carrier, ptr @ferry.symbol, ptr @ferry.symbol, i32 -1)
define internal void @__cuda_module_ctor() {
  call i32 @__cudaRegisterFunction(ptr null, ptr @apply_stub, ptr @symbol, ptr @symbol, i32 -1)
  ret void
}

;--- by-entry.ll
; With -fgpu-rdc, an offload entry registers a kernel.
; CHECK: @ferry.entry = private constant %entry { i64 0, i16 1, i16 2, i32 0, ptr @ferry.carrier, ptr @ferry.symbol }, section "llvm_offload_entries", align 8
; CHECK: @llvm.used = {{.*}} [ptr @ferry.entry]
%entry = type { i64, i16, i16, i32, ptr, ptr }
@apply_entry = weak constant %entry { i64 0, i16 1, i16 2, i32 0, ptr @apply_stub, ptr @symbol }, section "llvm_offload_entries", align 8

;--- sm_80.ll
; On this architecture no kernel reads host data.
; CHECK: @ferry.images = private constant [2 x {{.*}} { i64 90, {{.*}} { i64 80, ptr @ferry.manifest{{.*}}, ptr null, ptr null, ptr null }]
; CHECK: @ferry.code = private constant [2 x { ptr, ptr }]
; CHECK: @ferry.module = {{.*}} { i64 4, i64 2, ptr @ferry.images,
!ferry.manifests = !{!80}
!80 = !{!"architecture", i64 80}

;--- no-variable.ll
; CHECK: error: gain.cu:3:7: {{.*}}ferry: a kernel reads the host variable 'gain', which does not exist in the host compilation
target triple = "x86_64-unknown-linux-gnu"

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- future.ll
; A manifest's first byte is its version.
; CHECK:      error: {{.*}}ferry: the manifest has format version 6, but this Ferry reads versions up to 5
; CHECK-NEXT:   to fix this, compile host and device code with the same Ferry
target triple = "x86_64-unknown-linux-gnu"

!ferry.module = !{!0}
!ferry.manifests = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"architecture", i64 90, !"bytes", !"\06"}

;--- damaged.ll
; CHECK: error: {{.*}}ferry: the manifest is damaged
target triple = "x86_64-unknown-linux-gnu"

!ferry.module = !{!0}
!ferry.manifests = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"architecture", i64 90, !"bytes", !"\01"}
