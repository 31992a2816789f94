// A static local of a __host__ __device__ function exists once on each side. Ferry
// warns of that when it annotates the IR.
// DEFINE: %{compile} = %{minimal} --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only %s -o %t.ll
// RUN: %{compile} -Xclang -verify
// RUN: %{compile} -Xclang -verify=off -Wno-backend-plugin
// off-no-diagnostics

__host__ __device__ int both() {
  // expected-warning@+1 {{ferry: the static local 'Calls' has a separate copy on the device}}
  static int Calls;
  return ++Calls;
}

// These must be accepted: a constant, the device's own, and the host's own.
__host__ __device__ int constant(int I) {
  static const int Table[] = {1, 2};
  return Table[I];
}
__device__ int device() {
  static int Calls;
  return ++Calls;
}
int host() {
  static int Calls;
  return Calls;
}

__global__ void kernel(int *Out) {
  *Out = both() + constant(*Out) + device() + host();
}
