; ModuleID = 'annotated.cu'
source_filename = "annotated.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.__cuda_builtin_threadIdx_t = type { i8 }
%struct.Settings = type { i32, [2000 x i32] }

$_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv = comdat any

$_Z6scaledi = comdat any

@threadIdx = extern_weak addrspace(1) global %struct.__cuda_builtin_threadIdx_t, align 1
@Result = external addrspace(1) global i32, align 4
@Live = external addrspace(1) global %struct.Settings, align 4

; Function Attrs: convergent mustprogress nounwind
define noundef i32 @_Z12deviceOffsetv() #0 !dbg !28 {
  ret i32 2, !dbg !31
}

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define ptx_kernel void @_Z7computei(i32 noundef %0) #1 !dbg !32 {
  %2 = alloca i32, align 4
  store i32 %0, ptr %2, align 4, !tbaa !10
  %3 = call noundef i32 @_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv() #4, !dbg !33
  %4 = icmp eq i32 %3, 0, !dbg !34
  br i1 %4, label %5, label %10, !dbg !34

5:                                                ; preds = %1
  %6 = load i32, ptr %2, align 4, !dbg !35, !tbaa !10
  %7 = call noundef i32 @_Z6scaledi(i32 noundef %6) #4, !dbg !36
  %8 = call noundef i32 @_Z12deviceOffsetv() #4, !dbg !37
  %9 = add nsw i32 %7, %8, !dbg !38
  store i32 %9, ptr addrspacecast (ptr addrspace(1) @Result to ptr), align 4, !dbg !39, !tbaa !10
  br label %10, !dbg !40

10:                                               ; preds = %5, %1
  ret void, !dbg !41
}

; Function Attrs: alwaysinline convergent mustprogress nounwind
define linkonce_odr noundef i32 @_ZN26__cuda_builtin_threadIdx_t17__fetch_builtin_xEv() #2 comdat align 2 !dbg !42 !ferry.system !30 {
  %1 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !44
  ret i32 %1, !dbg !45
}

; Function Attrs: convergent mustprogress nounwind
define linkonce_odr noundef i32 @_Z6scaledi(i32 noundef %0) #0 comdat !dbg !46 !ferry.inferred !30 {
  %2 = alloca i32, align 4
  store i32 %0, ptr %2, align 4, !tbaa !10
  %3 = load i32, ptr addrspacecast (ptr addrspace(1) @Live to ptr), align 4, !dbg !47, !tbaa !48
  %4 = load i32, ptr %2, align 4, !dbg !50, !tbaa !10
  %5 = sext i32 %4 to i64, !dbg !51
  %6 = getelementptr inbounds [2000 x i32], ptr getelementptr inbounds nuw (%struct.Settings, ptr addrspacecast (ptr addrspace(1) @Live to ptr), i32 0, i32 1), i64 0, i64 %5, !dbg !51
  %7 = load i32, ptr %6, align 4, !dbg !51, !tbaa !10
  %8 = mul nsw i32 %3, %7, !dbg !52
  ret i32 %8, !dbg !53
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #3

attributes #0 = { convergent mustprogress nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_90" "target-features"="+ptx88,+sm_90" }
attributes #1 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_90" "target-features"="+ptx88,+sm_90" "uniform-work-group-size"="true" }
attributes #2 = { alwaysinline convergent mustprogress nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_90" "target-features"="+ptx88,+sm_90" }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2, !3, !4, !5}
!llvm.dbg.cu = !{!6}
!llvm.ident = !{!8, !9}
!llvm.errno.tbaa = !{!10}
!nvvmir.version = !{!14}
!ferry.module = !{!15}
!ferry.types = !{!16, !17, !21}
!ferry.globals = !{!22, !23}
!ferry.kernels = !{!24}
!ferry.inline = !{!27}

!0 = !{i32 2, !"SDK Version", [2 x i32] [i32 12, i32 9]}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !{i32 1, !"wchar_size", i32 4}
!3 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!4 = !{i32 8, !"PIC Level", i32 2}
!5 = !{i32 7, !"frame-pointer", i32 2}
!6 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !7, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: true, runtimeVersion: 0, emissionKind: NoDebug, splitDebugInlining: false, nameTableKind: None)
!7 = !DIFile(filename: "annotated.cu", directory: ".")
!8 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!9 = !{!"clang version 3.8.0 (tags/RELEASE_380/final)"}
!10 = !{!11, !11, i64 0}
!11 = !{!"int", !12, i64 0}
!12 = !{!"omnipotent char", !13, i64 0}
!13 = !{!"Simple C++ TBAA"}
!14 = !{i32 2, i32 0}
!15 = !{!"version", i64 1, !"locations-only", i64 1, !"embed-bitcode", i64 1, !"libdevice", !"/usr/local/cuda/nvvm/libdevice/libdevice.10.bc"}
!16 = !{!"kind", !"scalar", !"name", !"int", !"size", i64 4, !"align", i64 4, !"count", i64 0, !"extent", !"fixed", !"extent-value", i64 0}
!17 = !{!"kind", !"record", !"name", !"Settings", !"size", i64 8004, !"align", i64 4, !"count", i64 0, !"fields", !18, !"extent", !"fixed", !"extent-value", i64 0}
!18 = !{!19, !20}
!19 = !{!"name", !"Gain", !"bit-offset", i64 0, !"bit-width", i64 0, !"type", i64 0, !"tag", i64 0}
!20 = !{!"name", !"Table", !"bit-offset", i64 32, !"bit-width", i64 0, !"type", i64 2, !"tag", i64 0}
!21 = !{!"kind", !"array", !"name", !"array", !"size", i64 8000, !"align", i64 4, !"element", i64 0, !"count", i64 2000, !"extent", !"fixed", !"extent-value", i64 0}
!22 = !{!"global", ptr addrspace(1) @Result, !"lives", !"host", !"key", !"Result", !"identifier", !"Result", !"name", !"Result", !"type", i64 0, !"file", !"annotated.cu", !"line", i64 5, !"column", i64 26, !"writeback", i64 1}
!23 = !{!"global", ptr addrspace(1) @Live, !"lives", !"host", !"key", !"Live", !"identifier", !"Live", !"name", !"Live", !"type", i64 1, !"file", !"annotated.cu", !"line", i64 4, !"column", i64 3}
!24 = !{!"kernel", ptr @_Z7computei, !"file", !"annotated.cu", !"line", i64 12, !"column", i64 17, !"arguments", !25}
!25 = !{!26}
!26 = !{!"name", !"I"}
!27 = !{!"function", ptr @_Z6scaledi, !"early", !"always", !"limit", i64 0}
!28 = distinct !DISubprogram(name: "deviceOffset", scope: !7, file: !7, line: 11, type: !29, scopeLine: 11, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !6)
!29 = !DISubroutineType(types: !30)
!30 = !{}
!31 = !DILocation(line: 11, column: 60, scope: !28)
!32 = distinct !DISubprogram(name: "compute", scope: !7, file: !7, line: 12, type: !29, scopeLine: 12, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !6)
!33 = !DILocation(line: 13, column: 7, scope: !32)
!34 = !DILocation(line: 13, column: 19, scope: !32)
!35 = !DILocation(line: 14, column: 21, scope: !32)
!36 = !DILocation(line: 14, column: 14, scope: !32)
!37 = !DILocation(line: 14, column: 26, scope: !32)
!38 = !DILocation(line: 14, column: 24, scope: !32)
!39 = !DILocation(line: 14, column: 12, scope: !32)
!40 = !DILocation(line: 14, column: 5, scope: !32)
!41 = !DILocation(line: 15, column: 1, scope: !32)
!42 = distinct !DISubprogram(name: "__fetch_builtin_x", scope: !43, file: !43, line: 53, type: !29, scopeLine: 53, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !6)
!43 = !DIFile(filename: "/usr/lib/llvm-22/lib/clang/22/include/__clang_cuda_builtin_vars.h", directory: "")
!44 = !DILocation(line: 53, column: 27, scope: !42)
!45 = !DILocation(line: 53, column: 3, scope: !42)
!46 = distinct !DISubprogram(name: "scaled", scope: !7, file: !7, line: 7, type: !29, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !6)
!47 = !DILocation(line: 8, column: 15, scope: !46)
!48 = !{!49, !11, i64 0}
!49 = !{!"_ZTS8Settings", !11, i64 0, !12, i64 4}
!50 = !DILocation(line: 8, column: 33, scope: !46)
!51 = !DILocation(line: 8, column: 22, scope: !46)
!52 = !DILocation(line: 8, column: 20, scope: !46)
!53 = !DILocation(line: 8, column: 3, scope: !46)
