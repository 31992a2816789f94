// With heap.cfg, large variables get whole pages, and some calls are redirected.
// DEFINE: %{host} = %{ferry} --cuda-host-only -S -emit-llvm %s -o -
// RUN: %{host} -fplugin-arg-ferry-heap | FileCheck %s
// RUN: %{host} | FileCheck %s --check-prefix=PLAIN --implicit-check-not=ferry_heap

// CHECK-DAG: @Large = {{.*}}global <{ [16384 x i32], [4096 x i8] }> zeroinitializer, align 4096
// PLAIN: @Large = {{.*}}global [16384 x i32] zeroinitializer, align 16
int Large[16384];
// CHECK-DAG: @Small = {{.*}}global [16383 x i32] zeroinitializer, align 16
int Small[16383];
// CHECK-DAG: @Inline = {{.*}}global [16384 x i32] zeroinitializer, comdat, align 4096
inline int Inline[16384];
// CHECK-DAG: @OnDevice = {{.*}}global [16384 x i32]
__device__ int OnDevice[16384];

extern "C" int cusolverDnSolve(float Scale, int *Data);

// CHECK-LABEL: define {{.*}} @_Z3usePv
void use(void *To) {
  // CHECK: call i32 @cudaMemcpy.{{.*}}(ptr {{.*}}@Large
  cudaMemcpy(To, Large, sizeof Large, cudaMemcpyDefault);
  // CHECK: call void @ferry_heap_before_call(ptr @Inline, ptr @ferry.callee)
  // CHECK: call i32 @cusolverDnSolve(
  cusolverDnSolve(2, Inline);
  // CHECK: call void @ferry_heap_before_cuda_call(ptr @Large, ptr @ferry.callee
  // CHECK: call i32 @cudaGetDevice(
  cudaGetDevice(Large);
}

// CHECK: call void @ferry_heap_add_variable(ptr @Large, i64 65536)
// CHECK-NOT: call void @ferry_heap_add_variable
// CHECK: call void @ferry_heap_remove_variable(ptr @Large, i64 65536)
// CHECK: call i64 @ferry_heap_call_cudaMemcpy(ptr @cudaMemcpy,
