// Calibrates a sensor's readings, and counts those that are over a limit.

#include <cstdio>
#include <vector>

std::vector<float> Readings;
std::vector<float> Coefficients = {0.5, 10};
float Limit;
[[ferry::writeback]] int Alarms;

float calibrate(float Raw) {
  float Value = 0;
  for (float Each : Coefficients)
    Value = Value * Raw + Each;
  return Value;
}

__global__ void check() {
  size_t I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Readings.size() && calibrate(Readings[I]) > Limit)
    atomicAdd(&Alarms, 1);
}

int main() {
  for (int I = 0; I < 1000; ++I)
    Readings.push_back(I);
  for (Limit = 400; Limit <= 500; Limit += 100) {
    Alarms = 0;
    check<<<4, 256>>>();
    if (cudaError_t Error = cudaGetLastError()) {
      std::fprintf(stderr, "%s\n", cudaGetErrorString(Error));
      return 1;
    }
    std::printf("%d readings are over %g\n", Alarms, Limit);
  }
}
