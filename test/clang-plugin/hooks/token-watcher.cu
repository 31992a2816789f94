// The token watcher tells FunctionBodyTracker when the parser enters a body.
// Without it, Sema rejects the host names below.
// RUN: %{verify} %s
// expected-no-diagnostics

int Gain;
int scale(int X) { return Gain * X; }

__global__ void kernel(int *Out) { *Out = scale(Gain); }

// The scope must be active by the very first token.
__device__ void first() { scale(1); }

struct Scaled {
  __device__ Scaled();
  int Value;
};
__device__ Scaled::Scaled() : Value(scale(2)) {}
