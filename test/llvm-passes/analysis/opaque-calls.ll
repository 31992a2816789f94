; Intrinsics and inline PTX. What has no rule may do anything with all of the object.
; RUN: %{opt} -passes='print<ferry-access>' -disable-output %s 2>&1 | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

@a = external global [8 x i32]

; CHECK-LABEL: kernel 'scoped_atomic':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 8)
; CHECK-NEXT: written [0, 8)
define ptx_kernel void @scoped_atomic() {
  %old = call i64 @llvm.nvvm.atomic.add.gen.i.sys.i64.p0(ptr @a, i64 1)
  ret void
}

; CHECK-LABEL: kernel 'other_intrinsic':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 32)
; CHECK-NEXT: written [0, 32)
define ptx_kernel void @other_intrinsic(<2 x i1> %mask) {
  call void @llvm.masked.compressstore.v2i32(<2 x i32> zeroinitializer, ptr @a, <2 x i1> %mask)
  ret void
}

; CHECK-LABEL: kernel 'shuffled':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: written [0, 32)
define ptx_kernel void @shuffled() {
  %address = ptrtoint ptr @a to i64
  %low = trunc i64 %address to i32
  %other = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %low, i32 0, i32 31)
  %wide = zext i32 %other to i64
  %whole = xor i64 %wide, 4294967296
  %at = inttoptr i64 %whole to ptr
  store i32 0, ptr %at
  ret void
}

; CHECK-LABEL: kernel 'vector_store':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: written [16, 32)
define ptx_kernel void @vector_store(i32 %x) {
  call void asm sideeffect "st.global.v4.u32 [$0+16], {$1, $1, $1, $1};", "l,r"(ptr @a, i32 %x)
  ret void
}

; The text computes the address, so nothing is known of it.
; CHECK-LABEL: kernel 'own_register':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: read [0, 32)
; CHECK-NEXT: flags: indexed escaped
define ptx_kernel void @own_register() {
  call void asm sideeffect "{ .reg .u64 t; add.u64 t, $0, 4; st.u32 [t], 1; }", "l"(ptr @a)
  ret void
}

; CHECK-LABEL: kernel 'moved':
; CHECK-NEXT: @a: variable
; CHECK-NEXT: written [0, 32)
define ptx_kernel void @moved() {
  %at = call ptr asm "add.u64 $0, $1, 8;", "=l,l"(ptr @a)
  store i32 0, ptr %at
  ret void
}

; CHECK-LABEL: kernel 'no_rule':
; CHECK: flags: indexed escaped
define ptx_kernel void @no_rule() {
  %value = va_arg ptr @a, i32
  ret void
}

; CHECK-LABEL: kernel 'kept_for_later':
; CHECK: flags: indexed escaped
define ptx_kernel void @kept_for_later() {
  call void asm sideeffect "mov.u64 kept, $0;", "l"(ptr @a)
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10}
!ferry.globals = !{!20}
!ferry.kernels = !{!30, !31, !32, !33, !34, !35, !36, !37}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 32, !"align", i64 4}
!20 = !{!"global", ptr @a, !"type", i64 0}
!30 = !{!"kernel", ptr @scoped_atomic}
!31 = !{!"kernel", ptr @other_intrinsic}
!32 = !{!"kernel", ptr @shuffled}
!33 = !{!"kernel", ptr @vector_store}
!34 = !{!"kernel", ptr @own_register}
!35 = !{!"kernel", ptr @moved}
!36 = !{!"kernel", ptr @no_rule}
!37 = !{!"kernel", ptr @kept_for_later}
