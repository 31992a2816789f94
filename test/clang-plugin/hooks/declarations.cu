// The annotator learns which declaration each global came from through the map
// that CodeGen writes under EmitDeclMetadata. Ferry sets that option only at the
// end of the file, and must remove the map, which holds addresses.
// RUN: %{minimal} --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=decl.ptr

// CHECK-DAG: !"global", ptr addrspace(1) @Gain, !"lives", !"host", !"key", !"Gain"
// CHECK-DAG: !"kernel", ptr @_Z5scalePf, !"file", !"{{.*}}declarations.cu"
float Gain;
__global__ void scale(float *Out) {
  float Local = Gain;
  *Out *= Local;
}
