; ferry-nvvm-byte-vectors packs and unpacks vectors of bytes with shifts, because
; libNVVM miscompiles casts to them.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-nvvm-byte-vectors -S %t/bytes.ll | FileCheck %t/bytes.ll --implicit-check-not=bitcast
; RUN: %{unchanged} -passes=ferry-nvvm-byte-vectors %t/others.ll

;--- bytes.ll
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define <2 x i8> @cast(
; CHECK:         [[SHIFTED:%.*]] = lshr i16 %x, 8
; CHECK-NEXT:    [[HIGH:%.*]] = trunc i16 [[SHIFTED]] to i8
; CHECK-NEXT:    [[BYTES:%.*]] = insertelement <2 x i8> {{%.*}}, i8 [[HIGH]], i64 1
; CHECK-NEXT:    ret <2 x i8> [[BYTES]]
define <2 x i8> @cast(i16 %x) {
  %bytes = bitcast i16 %x to <2 x i8>
  ret <2 x i8> %bytes
}

; A load or a store keeps its alignment, and stays volatile.
; CHECK-LABEL: define void @copy(
; CHECK-NEXT:    load volatile i32, ptr %from, align 1
; CHECK:         store volatile i32 {{%.*}}, ptr %to, align 2
define void @copy(ptr %from, ptr %to) {
  %bytes = load volatile <4 x i8>, ptr %from, align 1
  store volatile <4 x i8> %bytes, ptr %to, align 2
  ret void
}

; A lane that is poison is left out, so that it does not spoil the others.
; CHECK-LABEL: define void @partly_poison(
; CHECK-NEXT:    store i16 7, ptr %to
define void @partly_poison(ptr %to) {
  store <2 x i8> <i8 7, i8 poison>, ptr %to
  ret void
}

;--- others.ll
target triple = "nvptx64-nvidia-cuda"

define void @f(ptr %p, i32 %x, <2 x i8> %bytes) {
  %halves = bitcast i32 %x to <2 x i16>
  store <2 x i16> %halves, ptr %p
  %byte = load i8, ptr %p
  %sum = add <2 x i8> %bytes, %bytes
  ret void
}
