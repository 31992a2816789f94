// What the device compilation tells the passes about types, constants and
// kernels, and what it leaves out in a plain CUDA file.
// DEFINE: %{annotate} = %{minimal} --cuda-device-only -S -emit-llvm -fplugin-arg-ferry-annotate-only %s -o -
// RUN: %{annotate} -DSCALE=Gain | FileCheck %s
// RUN: %{annotate} -DSCALE=2 | FileCheck %s --check-prefix=PLAIN --implicit-check-not='!"key"' --implicit-check-not='!"type"'
// PLAIN: !ferry.kernels

namespace ferry {
template <class, class = void> struct container_traits;
}

int Gain;
// CHECK-DAG: !"lives", !"promoted", !"key", !"_ZL5Steps", {{.*}} !"constant", i64 1}
constexpr int Steps[] = {1, 2};

// CHECK-DAG: !"name", !"Node", {{.*}} !"count", i64 0, !"fields"
// CHECK-DAG: !{!"kind", !"record", !"size", i64 8, {{.*}} !"union", i64 1}
struct Node {
  union {
    int Value;
    Node *Next;
  };
};
// CHECK-DAG: !"name", !"Leaf", {{.*}} !"key", !"_ZTS4Leaf"}
struct Leaf : Node {
  int Weight;
};
// CHECK-DAG: !"name", !"Packet", {{.*}} !"key", !"_ZTS6Packet"}
typedef struct {
  int Length;
} Packet;

// These traits are wrong, which is no error behind a raw pointer.
struct Broken {
  int *Data;
};
template <> struct ferry::container_traits<Broken> {};

// CHECK-DAG: !{!"name", !"First", !"type", i64 {{[0-9]+}}}
// CHECK-DAG: !{!"name", !"Unused", !"type", i64 {{[0-9]+}}}
// CHECK-DAG: !{!"name", !"Index"}
__global__ void walk(Node *First, void *Bytes, Broken *Unused, int Index) {
  First->Value = static_cast<Leaf *>(First)->Weight * *(Steps + Index) * SCALE +
                 static_cast<Packet *>(Bytes)->Length;
}

// The attribute may be on any declaration.
// CHECK-DAG: !"kernel", ptr @_Z5earlyv, {{.*}} !"writeback", i64 1}
// CHECK-DAG: !"kernel", ptr @_Z4lateIiEvv, {{.*}} !"writeback", i64 1}
[[ferry::writeback]] __global__ void early();
__global__ void early() {}
template <class T> __global__ void late();
void launch() { late<int><<<1, 1>>>(); }
template <class T> [[ferry::writeback]] __global__ void late() {}

// CHECK-DAG: !{!"name", !"Total", {{.*}} !"writeback", i64 1, !"parameter", i64 1}
// CHECK-DAG: !{!"name", !"Local", {{.*}} !"tag", i64 0}
template <class Body> __global__ void call(Body Work) { Work(); }
void add([[ferry::writeback]] int &Total);
#if SCALE != 2
void add(int &Total) {
  int Local = 1;
  call<<<1, 1>>>([&Total, Local] { Total += Local; });
}
#endif
