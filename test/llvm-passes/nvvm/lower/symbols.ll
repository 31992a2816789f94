; ferry-nvvm-symbols lowers what libNVVM lacks in functions and variables as a
; whole: aliases, variadic functions, and names that PTX does not allow.

; RUN: split-file --leading-lines %s %t
; DEFINE: %{symbols} = %{opt} -passes=ferry-nvvm-symbols -S
; RUN: %{symbols} %t/names.ll | FileCheck %t/names.ll --implicit-check-not=unused
; RUN: %{symbols} %t/aliases.ll | FileCheck %t/aliases.ll --implicit-check-not='= alias' --implicit-check-not=@local
; RUN: %{symbols} %t/variadic.ll | FileCheck %t/variadic.ll
; RUN: not %{symbols} %t/external-name.ll 2>&1 | FileCheck %t/external-name.ll
; RUN: not %{symbols} %t/variable-alias.ll 2>&1 | FileCheck %t/variable-alias.ll
; RUN: %{unchanged} -passes=ferry-nvvm-symbols %t/legal.ll

;--- names.ll
; A local symbol is renamed. Dead code goes, but a kernel is never dead.
target triple = "nvptx64-nvidia-cuda"

; CHECK: @"__str_1$0" = private
; CHECK: @llvm.used = {{.*}} [ptr @kernel]
@.str.1 = private constant [1 x i8] zeroinitializer

define internal void @unused() {
  ret void
}

; CHECK-LABEL: define internal ptx_kernel void @kernel(
; CHECK-NEXT:    store ptr @"__str_1$0", ptr %out
define internal ptx_kernel void @kernel(ptr %out) {
  store ptr @.str.1, ptr %out
  ret void
}

;--- aliases.ll
target triple = "nvptx64-nvidia-cuda"

@local = internal alias i32 (i32), ptr @original
@exported = alias i32 (i32), ptr @original

define i32 @original(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: define void @caller(
; CHECK-NEXT:    call i32 @original(i32 1)
; CHECK-NEXT:    call i32 @original(i32 2)
define void @caller() {
  call i32 @local(i32 1)
  call i32 @exported(i32 2)
  ret void
}

; An alias that other modules can name becomes a thunk.
; CHECK-LABEL: define i32 @exported(
; CHECK-NEXT:    [[RESULT:%.*]] = call i32 @original(i32 %0)
; CHECK-NEXT:    ret i32 [[RESULT]]

;--- variadic.ll
; The variable arguments are passed in a buffer.
target triple = "nvptx64-nvidia-cuda"

; CHECK: declare void @print(i32, ptr)
declare void @print(i32, ...)

; CHECK-LABEL: define void @caller(
; CHECK:         [[BUFFER:%.*]] = alloca
; CHECK:         store i32 1234,
; CHECK:         call void @print(i32 1, ptr [[BUFFER]])
define void @caller() {
  call void (i32, ...) @print(i32 1, i32 1234)
  ret void
}

;--- external-name.ll
; CHECK: error: ferry: cannot lower 'a.b' for libNVVM: the name of an external symbol in PTX may have only letters, digits, '_' and '$'
target triple = "nvptx64-nvidia-cuda"

@a.b = addrspace(1) global i32 0

;--- variable-alias.ll
; CHECK: error: ferry: cannot lower 'other' for libNVVM: only a device function can have an external alias
target triple = "nvptx64-nvidia-cuda"

@variable = addrspace(1) global i32 0
@other = alias i32, ptr addrspace(1) @variable

;--- legal.ll
target triple = "nvptx64-nvidia-cuda"

@_table$1 = internal addrspace(1) global i32 0
@llvm.used = appending global [1 x ptr] [ptr @kernel], section "llvm.metadata"

define ptx_kernel void @kernel() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %thread, ptr addrspace(1) @_table$1
  ret void
}
