// A session has what the back end lacks, and outlives the back end's errors.
// RUN: not %{repl} %s 2>&1 | FileCheck %s --implicit-check-not=error:
// clang-format off

__device__ int zähler = 3;
int größe = 4;
int fakultät(int X) { return X < 2 ? 1 : X * fakultät(X - 1) + fakultät(X - 2); }
__global__ void prüfe() { fprintf(stderr, "got %d\n", fakultät(größe) + zähler); }
prüfe<<<1, 1>>>();
// CHECK: got 46

struct Ring { Ring *Next; }; extern __device__ Ring B; __device__ Ring A = {&B}, B = {&A};
// CHECK: error: the back end cannot compile the device code {{.*}}Circular
größe = 2; prüfe<<<1, 1>>>();
// CHECK: got 6
