// What ferry-doctor builds and runs: a kernel that reads host variables, small
// and large, through an ordinary function.

#include <cstdio>
#include <vector>

int Gain = 1;
std::vector<int> Table(4096, 1);
int scaled(int I) { return Gain * Table[I]; }
__global__ void probe(int *Out) { *Out = scaled(4000); }

static bool failed(cudaError_t Status) {
  if (Status)
    std::fprintf(stderr, "%s: %s\n", cudaGetErrorName(Status),
                 cudaGetErrorString(Status));
  return Status;
}

int main() {
  int *Out = nullptr, Result = 0;
  if (failed(cudaMalloc(&Out, sizeof Result)))
    return 1;
  Gain = 6;
  Table[4000] = 7;
  probe<<<1, 1>>>(Out);
  if (failed(cudaGetLastError()) ||
      failed(cudaMemcpy(&Result, Out, sizeof Result, cudaMemcpyDeviceToHost)))
    return 1;
  if (Result != scaled(4000))
    std::fprintf(stderr, "the kernel gave %d, not %d\n", Result, scaled(4000));
  return Result != scaled(4000);
}
