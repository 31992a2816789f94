; ferry-inline acts on [[ferry::inline]] and [[ferry::forceinline]].

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-inline -S %t/policies.ll -pass-remarks=ferry-inline -pass-remarks-missed=ferry-inline \
; RUN:   2> %t/remarks | FileCheck %t/policies.ll
; RUN: FileCheck %t/policies.ll --check-prefix=REMARK < %t/remarks
; RUN: %{opt} -passes=ferry-inline -S %t/force.ll | FileCheck %t/force.ll
; RUN: %{opt} -passes=ferry-inline -S %t/recursive.ll 2>&1 | FileCheck %t/recursive.ll
; RUN: %{unchanged} -passes=ferry-inline %t/kept.ll

;--- policies.ll
; A limit counts instructions, and @small and @large have two each.
target triple = "nvptx64-nvidia-cuda"

define i32 @always(i32 %x) {
  %sum = add i32 %x, 1
  ret i32 %sum
}

define i32 @small(i32 %x) {
  %product = mul i32 %x, 3
  ret i32 %product
}

define i32 @large(i32 %x) {
  %product = mul i32 %x, 5
  ret i32 %product
}

define i32 @never(i32 %x) {
  ret i32 %x
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NEXT:    [[A:%.*]] = add i32 %x, 1
; CHECK-NEXT:    [[B:%.*]] = mul i32 [[A]], 3
; CHECK-NEXT:    %c = call i32 @large(i32 [[B]]){{$}}
; CHECK-NEXT:    %d = call i32 @never(i32 %c){{$}}
; REMARK:      'always' is inlined early into 'caller'
; REMARK-NEXT: 'small' is inlined early into 'caller'
; REMARK-NEXT: 'large' is not inlined early: it has 2 instructions, and its limit is 1
; REMARK-NEXT: 'never' is not inlined early: it is marked "never"
define i32 @caller(i32 %x) {
  %a = call i32 @always(i32 %x)
  %b = call i32 @small(i32 %a)
  %c = call i32 @large(i32 %b)
  %d = call i32 @never(i32 %c)
  ret i32 %d
}

; CHECK-NOT: !ferry.inline
!ferry.module = !{!0}
!ferry.inline = !{!1, !2, !3, !4}
!0 = !{!"version", i64 1}
!1 = !{!"function", ptr @always, !"early", !"always"}
!2 = !{!"function", ptr @small, !"early", !"limit", !"limit", i64 2}
!3 = !{!"function", ptr @large, !"early", !"limit", !"limit", i64 1}
!4 = !{!"function", ptr @never, !"early", !"never"}

;--- force.ll
; [[ferry::forceinline]] leaves the inlining to LLVM, even at -O0.
target triple = "nvptx64-nvidia-cuda"

; CHECK: define void @forced() [[FORCED:#[0-9]+]]
define void @forced() noinline optnone {
  ret void
}

; CHECK-LABEL: define void @caller(
; CHECK-NEXT:    call void @forced(){{$}}
define void @caller() {
  call void @forced()
  ret void
}

; CHECK: attributes [[FORCED]] = { alwaysinline }
!ferry.module = !{!0}
!ferry.inline = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"function", ptr @forced, !"force", i64 1}

;--- recursive.ll
; CHECK:      warning: {{.*}}ferry: 'loop' is not inlined into 'loop', because they are recursive
; CHECK-NEXT:   to fix this, drop its inlining attribute
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @loop(
; CHECK-NEXT:    call void @loop() [[KEPT:#[0-9]+]]
define void @loop() {
  call void @loop()
  ret void
}

; CHECK: attributes [[KEPT]] = { noinline }
!ferry.module = !{!0}
!ferry.inline = !{!1}
!0 = !{!"version", i64 1}
!1 = !{!"function", ptr @loop, !"early", !"always"}

;--- kept.ll
; LLVM's own attribute is not Ferry's business, a declaration has nothing to
; inline, and to take a function's address is not to call it.
target triple = "nvptx64-nvidia-cuda"

define void @plain() alwaysinline {
  ret void
}

declare void @declared(ptr)

define void @callback() {
  ret void
}

define void @caller() {
  call void @plain()
  call void @declared(ptr @callback)
  ret void
}

!ferry.module = !{!0}
!ferry.inline = !{!1, !2}
!0 = !{!"version", i64 1}
!1 = !{!"function", ptr @declared, !"early", !"always"}
!2 = !{!"function", ptr @callback, !"early", !"always"}
