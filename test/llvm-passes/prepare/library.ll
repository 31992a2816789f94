; ferry-library supplies the C library's functions, and turns whatever ends a
; program into a trap. A libdevice of two functions stands in for the toolkit's.

; RUN: split-file --leading-lines %s %t && cd %t
; RUN: %{opt} -passes=ferry-library -S link.ll | FileCheck link.ll
; RUN: %{opt} -passes=ferry-library -S traps.ll | FileCheck traps.ll
; RUN: %{opt} -passes=ferry-library -S deferred.ll | FileCheck deferred.ll
; RUN: %{unchanged} -passes=ferry-library supported.ll

;--- libdevice.ll
define float @__nv_sinf(float %x) {
  ret float %x
}

define float @__nv_tanf(float %x) {
  ret float %x
}

;--- link.ll
; An ordinary function, which is tagged !ferry.inferred, gets its callees now.
target triple = "nvptx64-nvidia-cuda"

declare i64 @strlen(ptr)

; CHECK-LABEL: define void @ordinary(
; CHECK:         %length = call i64 @strlen(ptr %text)
; CHECK-NEXT:    call float @sinf(float %x)
; CHECK-NEXT:    call float @fmodf(float %x, float 3.0
; CHECK-NEXT:    call float @frexpf(float %x, ptr [[EXPONENT:%[0-9]+]])
; CHECK:         load i32, ptr [[EXPONENT]]
define void @ordinary(ptr %text, float %x) !ferry.inferred !{} {
  %length = call i64 @strlen(ptr %text)
  %sine = call float @llvm.sin.f32(float %x)
  %rest = frem float %x, 3.0
  %parts = call { float, i32 } @llvm.frexp.f32.i32(float %x)
  ret void
}

; Only what is needed is linked, and it is local to the module.
; CHECK-NOT: @__nv_tanf
; CHECK-DAG: define internal {{.*}} @strlen(
; CHECK-DAG: define internal {{.*}} @sinf(
; CHECK-DAG: define internal float @__nv_sinf(
; CHECK-NOT: @__nv_tanf

!ferry.module = !{!0}
!0 = !{!"version", i64 1, !"libdevice", !"libdevice.ll"}

;--- traps.ll
; The message of a trap says what the kernel did.
target triple = "nvptx64-nvidia-cuda"

@text = constant [9 x i8] c"too long\00"

; CHECK: [[ABORT:@.*]] = private {{.*}} c"ferry: the kernel called abort\00"
; CHECK: [[HELPER:@.*]] = private {{.*}} c"ferry: the kernel threw std::length_error: too long\00"
; CHECK: [[THROW:@.*]] = private {{.*}} c"ferry: the kernel threw std::runtime_error: too long\00"

declare void @abort()
declare void @_ZSt20__throw_length_errorPKc(ptr)
declare ptr @__cxa_allocate_exception(i64)
declare void @_ZNSt13runtime_errorC1EPKc(ptr, ptr)

; CHECK-LABEL: define void @aborts(
; CHECK-NEXT:    call void @__assertfail(ptr [[ABORT]],
; CHECK-NEXT:    call void @llvm.trap()
; CHECK-NEXT:    unreachable
define void @aborts() {
  call void @abort()
  ret void
}

; CHECK-LABEL: define void @throws_in_libstdcxx(
; CHECK-NEXT:    call void @__assertfail(ptr [[HELPER]],
define void @throws_in_libstdcxx() {
  call void @_ZSt20__throw_length_errorPKc(ptr @text)
  unreachable
}

; CHECK-LABEL: define void @throws(
; CHECK-NEXT:    call void @__assertfail(ptr [[THROW]],
; CHECK-NEXT:    call void @llvm.trap()
; CHECK-NEXT:    unreachable
define void @throws() {
  %exception = call ptr @__cxa_allocate_exception(i64 16)
  call void @_ZNSt13runtime_errorC1EPKc(ptr %exception, ptr @text)
  unreachable
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1}

;--- deferred.ll
; In code that stock Clang accepts, the optimizer may still fold the call. The
; pass only leaves a request for ferry-library-late.
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define float @square(
; CHECK-NEXT:    call float @llvm.pow.f32(
define float @square(float %x) {
  %y = call float @llvm.pow.f32(float %x, float 2.0)
  ret float %y
}

; CHECK: !ferry.library = !{[[REQUEST:![0-9]+]]}
; CHECK: [[REQUEST]] = !{!"libdevice.ll"}
!ferry.module = !{!0}
!0 = !{!"version", i64 1, !"libdevice", !"libdevice.ll"}

;--- supported.ll
; The back end has instructions for this math, the driver supplies malloc, and
; the module's own definitions win over the library's and over a trap.
target triple = "nvptx64-nvidia-cuda"

declare ptr @malloc(i64)

define i64 @strlen(ptr %text) {
  ret i64 0
}

define void @abort() {
  ret void
}

define void @ordinary(float %x) !ferry.inferred !{} {
  %root = call float @llvm.sqrt.f32(float %x)
  %sine = call afn float @llvm.sin.f32(float %x)
  %text = call ptr @malloc(i64 8)
  %length = call i64 @strlen(ptr %text)
  call void @abort()
  ret void
}

!ferry.module = !{!0}
!0 = !{!"version", i64 1, !"libdevice", !"libdevice.ll"}
