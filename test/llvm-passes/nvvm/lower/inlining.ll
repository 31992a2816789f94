; ferry-nvvm-inlining prevents the inlining that libNVVM would not finish.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-nvvm-inlining -S %t/growth.ll 2>&1 | FileCheck %t/growth.ll --implicit-check-not=warning:
; RUN: %{opt} -passes=ferry-nvvm-inlining -S %t/cycle.ll | FileCheck %t/cycle.ll
; RUN: %{unchanged} -passes=ferry-nvvm-inlining %t/harmless.ll

;--- growth.ll
; Each function is named for the number of operations that inlining gives it. The
; limit is 10,000, so @top has room for two calls of @x4096, and not for a third.
; CHECK: warning: {{.*}}ferry: 'x4096' is not inlined into 'top', because that would grow it by more than 10000 instructions
target triple = "nvptx64-nvidia-cuda"

define void @x1() alwaysinline { ret void }
define void @x4() alwaysinline { call void @x1()  call void @x1()  call void @x1()  call void @x1()  ret void }
define void @x16() alwaysinline { call void @x4()  call void @x4()  call void @x4()  call void @x4()  ret void }
define void @x64() alwaysinline { call void @x16()  call void @x16()  call void @x16()  call void @x16()  ret void }
define void @x256() alwaysinline { call void @x64()  call void @x64()  call void @x64()  call void @x64()  ret void }

; CHECK: define void @x1024() [[FORCED:#[0-9]+]]
define void @x1024() alwaysinline { call void @x256()  call void @x256()  call void @x256()  call void @x256()  ret void }

; In LLVM 7 the attribute of a function wins over that of a call, so it changes too.
; CHECK: define void @x4096() [[KEPT:#[0-9]+]]
define void @x4096() alwaysinline { call void @x1024()  call void @x1024()  call void @x1024()  call void @x1024()  ret void }

; CHECK-LABEL: define void @top(
; CHECK-NEXT:    call void @x4096(){{$}}
; CHECK-NEXT:    call void @x4096(){{$}}
; CHECK-NEXT:    call void @x4096() [[KEPT]]
define void @top() {
  call void @x4096()
  call void @x4096()
  call void @x4096()
  ret void
}

; CHECK: attributes [[FORCED]] = { alwaysinline }
; CHECK: attributes [[KEPT]] = { noinline }

;--- cycle.ll
; Mutually recursive functions become noinline, whether or not they were forced.
target triple = "nvptx64-nvidia-cuda"

; CHECK: define void @even() [[KEPT:#[0-9]+]]
define void @even() {
  call void @odd()
  ret void
}

; CHECK: define void @odd() [[KEPT]]
define void @odd() {
  call void @even()
  ret void
}

; CHECK: attributes [[KEPT]] = { noinline }

;--- harmless.ll
; libNVVM is left to inline a small function, and it copes with one that calls
; only itself.
target triple = "nvptx64-nvidia-cuda"

define void @small() alwaysinline {
  ret void
}

define void @recursive() {
  call void @small()
  call void @recursive()
  ret void
}
