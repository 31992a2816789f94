; ferry-embed-bitcode stores the module's bitcode in one of its own globals, if
; !ferry.embed asks for that.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-embed-bitcode -S %t/request.ll -o %t/embedded.ll
; RUN: FileCheck %t/request.ll < %t/embedded.ll
; RUN: python3 %S/../Inputs/blob.py ferry_bitcode < %t/embedded.ll | llvm-dis \
; RUN:   | FileCheck %t/request.ll --check-prefix=INSIDE --implicit-check-not=@ferry_bitcode --implicit-check-not='!ferry'
; RUN: %{unchanged} -passes=ferry-embed-bitcode %t/no-request.ll

; The request is gone, so a second run embeds nothing.
; RUN: %{unchanged} -passes=ferry-embed-bitcode %t/embedded.ll

;--- request.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK:      @ferry_bitcode = internal addrspace(1) constant [{{[0-9]+}} x i8]
; CHECK-NEXT: @llvm.compiler.used = {{.*}} @ferry_bitcode

; CHECK:       define ptx_kernel void @kernel(
; INSIDE:      define ptx_kernel void @kernel(
; INSIDE-NEXT:   store i32 42, ptr %out
define ptx_kernel void @kernel(ptr %out) {
  store i32 42, ptr %out
  ret void
}

!ferry.embed = !{}

;--- no-request.ll
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(ptr %out) {
  store i32 42, ptr %out
  ret void
}
