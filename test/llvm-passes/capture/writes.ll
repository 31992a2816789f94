; Which writes are refused, and which are reported as a race. Each run lists one kernel.
; DEFINE: %{capture} = %{opt} -passes=ferry-globals -disable-output 2>&1
; RUN: sed 's/KERNEL/@marked/' %s | %{capture} | count 0
; RUN: sed 's/KERNEL/@unmarked/' %s | not %{capture} | FileCheck %s --check-prefix=LOST
; RUN: sed 's/KERNEL/@unmarked, !"writeback", i64 1/' %s | %{capture} | count 0
; RUN: sed 's/KERNEL/@never/' %s | %{capture} | count 0
; RUN: sed 's/KERNEL/@once/' %s | not %{capture} | FileCheck %s --check-prefix=LOST
; RUN: sed 's/KERNEL/@in_bounds/' %s | %{capture} | FileCheck %s --check-prefix=RACE
; RUN: sed 's/KERNEL/@first_thread/' %s | %{capture} | count 0
; RUN: sed 's/KERNEL/@passes_index/' %s | %{capture} | FileCheck %s --check-prefix=RACE
; RUN: sed 's/KERNEL/@passes_element/' %s | %{capture} | count 0
; LOST: error: {{.*}}writes the host variable 'bins', but has only a copy of it
; RACE: warning: {{.*}}writes the same place in 'bins' from every thread
target triple = "nvptx64-nvidia-cuda"

%Bin = type { i32, i32 } ; struct { [[ferry::writeback]] int count; int id; }
@bins = external global [4 x %Bin]

define ptx_kernel void @marked(i64 %i) {
  %at = getelementptr [4 x %Bin], ptr @bins, i64 0, i64 %i, i32 0
  store i32 1, ptr %at
  ret void
}

define ptx_kernel void @unmarked(i64 %i) {
  %at = getelementptr [4 x %Bin], ptr @bins, i64 0, i64 %i, i32 1
  store i32 1, ptr %at
  ret void
}

define internal void @set_id() {
  store i32 1, ptr getelementptr (i8, ptr @bins, i64 4)
  ret void
}

define internal void @visit(i1 %writes) {
  br i1 %writes, label %write, label %done
write:
  call void @set_id()
  br label %done
done:
  ret void
}

define ptx_kernel void @never() {
  call void @visit(i1 false)
  ret void
}

define ptx_kernel void @once(i1 %unknown) {
  call void @visit(i1 false)
  call void @visit(i1 %unknown)
  ret void
}

define ptx_kernel void @in_bounds(i32 %n) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %write, label %done
write:
  store i32 %i, ptr @bins
  br label %done
done:
  ret void
}

define ptx_kernel void @first_thread() {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp ult i32 %i, 1
  br i1 %first, label %write, label %done
write:
  store i32 %i, ptr @bins
  br label %done
done:
  ret void
}

define internal void @write_if_less(i32 %value, i32 %limit) {
  %less = icmp slt i32 %value, %limit
  br i1 %less, label %write, label %done
write:
  store i32 1, ptr @bins
  br label %done
done:
  ret void
}

define internal void @forward(i32 %value, i32 %limit) {
  call void @write_if_less(i32 %value, i32 %limit)
  ret void
}

define ptx_kernel void @passes_index(i32 %n) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @forward(i32 %i, i32 %n)
  ret void
}

define ptx_kernel void @passes_element(ptr %data, i32 %limit) {
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %at = getelementptr i32, ptr %data, i32 %i
  %element = load i32, ptr %at
  call void @forward(i32 %element, i32 %limit)
  ret void
}

!ferry.module = !{!0}
!ferry.types = !{!10, !11, !12}
!ferry.globals = !{!20}
!ferry.kernels = !{!30}
!0 = !{!"version", i64 1}
!10 = !{!"size", i64 4, !"align", i64 4}
!11 = !{!"kind", !"record", !"size", i64 8, !"align", i64 4, !"fields", !{
  !{!"name", !"count", !"type", i64 0, !"writeback", i64 1},
  !{!"name", !"id", !"bit-offset", i64 32, !"type", i64 0}}}
!12 = !{!"kind", !"array", !"size", i64 32, !"align", i64 4, !"element", i64 1, !"count", i64 4}
!20 = !{!"global", ptr @bins, !"name", !"bins", !"type", i64 2}
!30 = !{!"kernel", ptr KERNEL}
