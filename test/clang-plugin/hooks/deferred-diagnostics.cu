// HostDeviceScope makes Sema defer the errors about host names, and drops them.
// Every other diagnostic must still appear, exactly once.
// RUN: %{minimal} -fsyntax-only -Wunused-parameter -Wno-vla-cxx-extension \
// RUN:   --cuda-device-only -Xclang -verify=both,device %s
// RUN: %{minimal} -fsyntax-only -Wunused-parameter -Wno-vla-cxx-extension \
// RUN:   --cuda-host-only -Xclang -verify=both,host %s

int Gain;
int scale(int);

// Sema would report these at once, since a kernel is always emitted. It defers
// them because the body is marked as skipped.
__global__ void kernel(int *Out) { *Out = scale(Gain); }

// These are deferred anyway, and are dropped at the end of the file.
inline __host__ __device__ int shared() { return scale(Gain); }
__global__ void caller(int *Out) { *Out = shared(); }

// Sema leaves this warning out for a skipped body, so Ferry asks for it.
__global__ void unused(int X) {} // both-warning {{unused parameter 'X'}}

__global__ void array(int N) {
  int Values[N]; // device-error {{cannot use variable-length arrays}}
}

// This is the same diagnostic as for a host function, with another first argument.
__device__ int onDevice(); // host-note {{declared here}}
inline __host__ __device__ int wrongSide() {
  return onDevice(); // host-error {{reference to __device__ function 'onDevice'}}
}
int host() { return wrongSide(); } // host-note {{called by 'host'}}
