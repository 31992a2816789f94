// Clang, without Ferry, registers kernels as llvm-passes/host/ClangRegistration.h
// assumes. If this fails after an upgrade, ClangRegistration.cpp must follow.

// Clang registers nothing without a fatbin, but does not look into it.
// RUN: echo fatbin > %t.fatbin
// DEFINE: %{host-ir} = %{stock} -nocudainc --cuda-host-only -S -emit-llvm %s -o - \
// DEFINE:   -Xclang -fcuda-include-gpubinary -Xclang %t.fatbin
// DEFINE: %{by-call} = FileCheck %s --implicit-check-not=llvm_offload_entries --check-prefixes=CHECK,CALL
// DEFINE: %{by-entry} = FileCheck %s --implicit-check-not=__cudaRegisterFunction --check-prefixes=CHECK,ENTRY
// RUN: %{host-ir} --no-offload-new-driver | %{by-call}
// RUN: %{host-ir} --offload-new-driver | %{by-call}
// RUN: %{host-ir} --no-offload-new-driver -fgpu-rdc | %{by-call}
// RUN: %{host-ir} --offload-new-driver -fgpu-rdc | %{by-entry}

// These spare the test CUDA's headers.
struct dim3 {
  unsigned x, y, z;
};
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **,
                                __SIZE_TYPE__, void *);

extern "C" __attribute__((global)) void kernel() {}
__attribute__((device)) int Counter;

// CHECK: [[SYMBOL:@[^ ]+]] = {{.*}} c"kernel\00"

// Fields 4 and 5 of an offload entry are the stub and the symbol. A variable's
// entry is in the same section, and has no function in field 4.
// ENTRY: = {{.*}} { {{([^,]+, ){4}ptr}} @__device_stub__kernel, ptr [[SYMBOL]], {{.*}} section "llvm_offload_entries"
// ENTRY: [[VARIABLE:@[^ ]+]] = {{.*}} c"Counter\00"
// ENTRY: = {{.*}} { {{([^,]+, ){4}ptr}} @Counter, ptr [[VARIABLE]], {{.*}} section "llvm_offload_entries"

// The constructor has the default priority, which Ferry changes.
// CALL: @llvm.global_ctors = {{.*}} { i32 65535, ptr @__cuda_module_ctor, ptr null }

// The stub is a function, and passes its own address as the kernel's handle. The
// launch has the eight arguments that InterceptLaunches.cpp looks for.
// CHECK: define {{.*}} @__device_stub__kernel()
// CHECK: call {{.*}} @cudaLaunchKernel(ptr noundef @__device_stub__kernel{{(, [^,]+){7}\)$}}

// Arguments 1, 2 and 3 of the call are the stub, the symbol and the symbol.
// CALL:      define internal void [[REGISTER:@[^(]+]](ptr [[FATBIN:%[^)]+]])
// CALL:        call i32 @__cudaRegisterFunction(ptr [[FATBIN]], ptr @__device_stub__kernel, ptr [[SYMBOL]], ptr [[SYMBOL]],
// CALL:      define internal void @__cuda_module_ctor()
// CALL-NOT:  define
// CALL:        call {{.*}}[[REGISTER]]
