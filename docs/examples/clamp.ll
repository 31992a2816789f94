target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @clamp(ptr %p) {
  %old = load i32, ptr %p
  %new = call i32 @llvm.smax.i32(i32 %old, i32 0)
  store i32 %new, ptr %p
  ret void
}
