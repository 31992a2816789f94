// REQUIRES: sim
// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off

cudaFreeArray(nullptr);
// CHECK: error: the simulator does not support 'cudaFreeArray'; this cell needs a GPU
extern "C" int cube(int);
cube(2)
// CHECK: error: the cell uses 'cube', which has no definition
float *Plane; size_t Pitch; cudaMallocPitch(&Plane, &Pitch, 100, 4);
Pitch
// CHECK: {{^}}512{{$}}
