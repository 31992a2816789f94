// RUN: %{ferry} -fplugin-arg-ferry-backend=nvvm -g --cuda-device-only -emit-llvm -c %s -o %t.bc
// RUN: ferry-nvvm -g --emit=bitcode %t.bc -o %t.7.bc
// RUN: opt -passes=verify -S %t.7.bc 2>&1 | FileCheck %s --check-prefix=IR --implicit-check-not=warning
// RUN: ferry-nvvm %t.bc | FileCheck %s --check-prefix=LINES
// RUN: %{ferry} -fplugin-arg-ferry-backend=nvvm -g --cuda-device-only -S %s -o %t.ptx
// RUN: FileCheck %s --check-prefix=FULL < %t.ptx && ptxas -arch=sm_90 -g %t.ptx -o %t.cubin
// RUN: %{ferry} -fplugin-arg-ferry-backend=nvvm -g -O2 --cuda-device-only -S %s -o - | FileCheck %s --check-prefix=LINES
// LINES: .target sm_90{{$}}
// FULL: .target sm_90, debug
// IR-DAG: {{dbg.declare}}
// IR-DAG: !DILocalVariable(name: "Sum"
// IR-DAG: !DIGlobalVariable(name: "Tile"
// IR-DAG: !DIDerivedType(tag: DW_TAG_member, name: "Bits"{{.*}} size: 3
// IR-DAG: !DIEnumerator(name: "Below", value: -2
// IR-DAG: !DISubrange(count: 5
// IR-DAG: !DIGlobalVariable(name: "Aligned"{{.*}} isDefinition: true, align: 256)
namespace shapes {
enum Side { Below = -2 };
template <class T> struct Box {
  T Parts[5];
  unsigned Bits : 3;
  Side Where;
  Box *Next;
  static constexpr int Kind = 1;
  __device__ T first() const { return Parts[0] + Kind; }
};
} // namespace shapes
__shared__ float Tile[4];
alignas(32) __device__ int Aligned;

__global__ void k(float *Out, shapes::Box<float> Given) {
  // LINES: .loc 1 [[@LINE+2]]
  // FULL: .loc 1 [[@LINE+1]]
  float Sum = Given.first() + Tile[threadIdx.x];
  *Out = Sum + "a literal"[Aligned];
}
// FULL: .section .debug_info
