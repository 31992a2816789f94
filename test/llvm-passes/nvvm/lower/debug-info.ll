; ferry-nvvm-debug-info converts debug information to the form that libNVVM reads.

; RUN: split-file --leading-lines %s %t
; RUN: %{opt} -passes=ferry-nvvm-debug-info -S %t/lines.ll | FileCheck %t/lines.ll --implicit-check-not=DICompileUnit
; RUN: %{opt} -passes=ferry-nvvm-debug-info -S %t/variables.ll | FileCheck %t/variables.ll --implicit-check-not='#dbg_'
; RUN: %{unchanged} -passes=ferry-nvvm-debug-info %t/none.ll

;--- lines.ll
; Two units with line tables become one, of the kind that ptxas still optimizes.
; Each function keeps its own file.
target triple = "nvptx64-nvidia-cuda"

define void @first() !dbg !5 {
  ret void, !dbg !DILocation(line: 2, scope: !5)
}

define void @second() !dbg !6 {
  ret void, !dbg !DILocation(line: 7, scope: !6)
}

; CHECK:     !llvm.dbg.cu = !{[[UNIT:![0-9]+]]}
; CHECK:     [[UNIT]] = distinct !DICompileUnit({{.*}} emissionKind: DebugDirectivesOnly
; CHECK-DAG: !DISubprogram(name: "first", {{.*}} unit: [[UNIT]]
; CHECK-DAG: !DISubprogram(name: "second", {{.*}}file: [[FILE:![0-9]+]], {{.*}} unit: [[UNIT]]
; CHECK-DAG: [[FILE]] = !DIFile(filename: "second.cu"
; CHECK-DAG: !DILocation(line: 7,
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1, !2}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !3, emissionKind: LineTablesOnly)
!2 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !4, emissionKind: LineTablesOnly)
!3 = !DIFile(filename: "first.cu", directory: "")
!4 = !DIFile(filename: "second.cu", directory: "")
!5 = distinct !DISubprogram(name: "first", file: !3, type: !7, spFlags: DISPFlagDefinition, unit: !1)
!6 = distinct !DISubprogram(name: "second", file: !4, type: !7, spFlags: DISPFlagDefinition, unit: !2)
!7 = !DISubroutineType(types: !{})

;--- variables.ll
; The first location loses its address class, which libNVVM finds by itself. LLVM 7
; cannot express the other two, so they are dropped.
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define void @f(
; CHECK-NEXT:    #dbg_declare(ptr %p, {{![0-9]+}}, !DIExpression(),
; CHECK-NEXT:    ret void
define void @f(ptr %p, i32 %x) !dbg !3 {
    #dbg_declare(ptr %p, !4, !DIExpression(DW_OP_constu, 6, DW_OP_swap, DW_OP_xderef), !6)
    #dbg_value(i32 %x, !5, !DIExpression(DW_OP_constu, 2, DW_OP_mul, DW_OP_stack_value), !6)
    #dbg_value(!DIArgList(i32 %x), !5, !DIExpression(DW_OP_LLVM_arg, 0), !6)
  ret void, !dbg !6
}

; CHECK: !DICompileUnit({{.*}} emissionKind: FullDebug
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "f.cu", directory: "")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(name: "in_memory", scope: !3)
!5 = !DILocalVariable(name: "computed", scope: !3)
!6 = !DILocation(line: 1, scope: !3)

;--- none.ll
; Other metadata is not this pass's business.
target triple = "nvptx64-nvidia-cuda"

define i32 @f(ptr %p) {
  %value = load i32, ptr %p, !range !{i32 0, i32 8}
  ret i32 %value
}
