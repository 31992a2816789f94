// Code that Ferry has not compiled.
#include <cuda_runtime_api.h>
#include <numeric>
#include <unistd.h>

long sumOf(const int *Data, size_t Count) {
  return std::accumulate(Data, Data + Count, 0L);
}
bool writeAll(int File, const void *Data, size_t Size) {
  return pwrite(File, Data, Size, 0) == ssize_t(Size);
}
cudaError_t copy(void *To, const void *From, size_t Size) {
  return cudaMemcpy(To, From, Size, cudaMemcpyDefault);
}
